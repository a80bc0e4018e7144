-- One form on React and on Vue. What counts is the application's state, not what the fields show.

local BOOKING = {
  name = "Zoë O'Neill",
  email = "zoe@example.com",
  voucher = "",
  notes = "Window seat,\nplease",
  country = "nz",
  arrival = "2031-03-09",
  ticket = "Student",
  school = "Otago",
  extras = { "Lunch", "Printed notes" },
  workshop = "Lunar photography",
  terms = true,
}

local function state()
  return page:evaluate("appState()")
end

local function field(label)
  return page:get_by_label(label)
end

local function expect_booked()
  expect(page:get_by_role("status")):to_have_text("Booked Lunar photography for Zoë O'Neill.")
  expect(state().booked):to_equal(BOOKING)
end

for _, framework in ipairs({ "react", "vue" }) do
  local function app_test(name, body)
    test(framework .. ": " .. name, function()
      page:navigate("/apps/" .. framework .. ".html")
      body()
    end)
  end

  app_test("locators fill the form", function()
    field("Full name"):fill(BOOKING.name)
    field("Email"):type(BOOKING.email)
    page:get_by_role("textbox", { name = "Notes" }):fill(BOOKING.notes)
    field("Country"):select_option("New Zealand")
    field("Arrival"):fill(BOOKING.arrival)
    field("Student"):check()
    field("School"):fill(BOOKING.school)
    for _, extra in ipairs({ "Lunch", "Parking", "Printed notes" }) do
      field(extra):check()
    end
    field("Parking"):uncheck()
    page:get_by_role("listitem"):filter({ has_text = BOOKING.workshop }):get_by_role("button"):click()
    field("Accept the terms"):check()
    page:get_by_role("button", { name = "Book" }):click()
    expect_booked()
  end)

  app_test("plain steps fill the form", function()
    local variables = {}
    for _, name in ipairs({ "name", "email", "notes", "arrival", "school" }) do
      variables[name] = BOOKING[name]
    end
    for _, step in ipairs({
      "type %name% into Full name",
      "type %email% into Email",
      "type %notes% into Notes",
      "select New Zealand from Country",
      "type %arrival% into Arrival",
      "click Student",
      "type %school% into School",
      "check Lunch",
      "check Parking",
      "check Printed notes",
      "uncheck Parking",
      "click Choose in the row for Lunar photography",
      "check Accept the terms",
      "click Book",
    }) do
      act(step, { variables = variables })
    end
    expect_booked()
  end)

  app_test("validation follows what is filled and cleared", function()
    page:get_by_role("button", { name = "Book" }):click()
    expect(page:get_by_role("alert")):to_have_count(6)
    field("Full name"):fill("Ada")
    expect(page:get_by_text("Enter your name.")):to_be_hidden()
    field("Full name"):clear()
    expect(page:get_by_text("Enter your name.")):to_be_visible()
    expect(state().form.name):to_equal("")
    expect(state().booked):to_equal(nil)
  end)

  app_test("the list follows its filter key by key", function()
    local workshops = page:get_by_role("listitem"):locator("span")
    field("Filter"):type("lunar p")
    expect(workshops):to_have_text({ "Lunar photography" })
    field("Filter"):press("Backspace")
    expect(workshops):to_have_text({ "Lunar geology", "Lunar photography" })
    expect(state().filter):to_equal("lunar ")
  end)

  app_test("a second fill replaces the first, and gives what the application made of it", function()
    field("Voucher"):fill("first")
    expect(field("Voucher"):fill("moon-25")):to_equal("MOON-25")
    expect(state().form.voucher):to_equal("MOON-25")
  end)

  app_test("text that the application cuts is rejected", function()
    local ok, err = pcall(function()
      locator("#notes"):fill(("x"):rep(100))
    end)
    expect(ok):to_equal(false)
    expect(err.kind):to_equal("rejected")
  end)
end
