// What the two applications share. Each gives its state as `window.appState()`: `{ form, filter, errors, booked }`.

export const COUNTRIES = { "": "Choose one", de: "Germany", jp: "Japan", nz: "New Zealand" };
export const TICKETS = ["Standard", "Student", "Patron"];
export const EXTRAS = ["Lunch", "Parking", "Printed notes"];
export const NOTES_LIMIT = 80;

const WORKSHOPS = ["Lunar geology", "Lunar photography", "Orbital mechanics", "Radio astronomy", "Telescope making"];

export const emptyForm = () => ({
  name: "",
  email: "",
  voucher: "",
  notes: "",
  country: "",
  arrival: "",
  ticket: "Standard",
  school: "",
  extras: [],
  workshop: "",
  terms: false,
});

export const matching = (filter) => WORKSHOPS.filter((name) => name.toLowerCase().includes(filter.toLowerCase()));

export function validate(form) {
  return [
    !form.name.trim() && "Enter your name.",
    !/^\S+@\S+\.\S+$/.test(form.email) && "Enter a valid address.",
    !form.country && "Choose where you live.",
    !form.arrival && "Say when you arrive.",
    form.ticket === "Student" && !form.school && "Say where you study.",
    !form.workshop && "Choose a workshop.",
    !form.terms && "The terms must be accepted.",
  ].filter(Boolean);
}
