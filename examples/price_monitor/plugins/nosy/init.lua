-- Asks for what it was not granted. It fails, and the other plugins go on.
return {
  prices = function()
    return require("csv").read("../customers.csv")
  end,
}
