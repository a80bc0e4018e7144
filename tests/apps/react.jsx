import { useLayoutEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { COUNTRIES, EXTRAS, emptyForm, matching, NOTES_LIMIT, TICKETS, validate } from "./booking.js";

function Workshops({ filter, onFilter, chosen, onChoose }) {
  return (
    <section aria-label="Workshops">
      <label>
        Filter <input type="search" value={filter} onChange={(event) => onFilter(event.target.value)} />
      </label>
      <ul>
        {matching(filter).map((name) => (
          <li key={name}>
            <span>{name}</span>{" "}
            <button type="button" aria-pressed={chosen === name} onClick={() => onChoose(name)}>
              Choose
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}

function App() {
  const [form, setForm] = useState(emptyForm);
  const [filter, setFilter] = useState("");
  const [tried, setTried] = useState(false);
  const [booked, setBooked] = useState(null);
  const errors = tried ? validate(form) : [];
  useLayoutEffect(() => {
    window.appState = () => ({ form, filter, errors, booked });
  });

  const set = (field, value) => setForm((old) => ({ ...old, [field]: value }));
  const bind = (field, clean = (text) => text) => ({
    value: form[field],
    onChange: (event) => set(field, clean(event.target.value)),
  });
  const setExtra = (extra, on) => set("extras", on ? [...form.extras, extra] : form.extras.filter((e) => e !== extra));
  const submit = (event) => {
    event.preventDefault();
    setTried(true);
    if (validate(form).length === 0) setBooked(form);
  };

  return (
    <main>
      <h1>Book a workshop</h1>
      <form noValidate onSubmit={submit}>
        <label>
          Full name <input {...bind("name")} />
        </label>
        <label>
          Email <input type="email" {...bind("email")} />
        </label>
        <label>
          Voucher <input {...bind("voucher", (text) => text.toUpperCase())} />
        </label>
        <label htmlFor="notes">Notes</label>
        <textarea id="notes" {...bind("notes", (text) => text.slice(0, NOTES_LIMIT))} />
        <label>
          Country{" "}
          <select {...bind("country")}>
            {Object.entries(COUNTRIES).map(([code, name]) => (
              <option key={code} value={code}>
                {name}
              </option>
            ))}
          </select>
        </label>
        <label>
          Arrival <input type="date" {...bind("arrival")} />
        </label>
        <fieldset>
          <legend>Ticket</legend>
          {TICKETS.map((name) => (
            <label key={name}>
              <input type="radio" name="ticket" checked={form.ticket === name} onChange={() => set("ticket", name)} />{" "}
              {name}
            </label>
          ))}
        </fieldset>
        {form.ticket === "Student" && (
          <label>
            School <input {...bind("school")} />
          </label>
        )}
        <fieldset>
          <legend>Extras</legend>
          {EXTRAS.map((name) => (
            <label key={name}>
              <input
                type="checkbox"
                checked={form.extras.includes(name)}
                onChange={(event) => setExtra(name, event.target.checked)}
              />{" "}
              {name}
            </label>
          ))}
        </fieldset>
        <Workshops filter={filter} onFilter={setFilter} chosen={form.workshop} onChoose={(w) => set("workshop", w)} />
        <label>
          <input type="checkbox" checked={form.terms} onChange={(event) => set("terms", event.target.checked)} /> Accept
          the terms
        </label>
        {errors.map((error) => (
          <p key={error} role="alert">
            {error}
          </p>
        ))}
        <button type="submit">Book</button>
      </form>
      {booked && (
        <p role="status">
          Booked {booked.workshop} for {booked.name}.
        </p>
      )}
    </main>
  );
}

createRoot(document.getElementById("app")).render(<App />);
