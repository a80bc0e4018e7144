// Two flatpickr fields: one that takes typing, and one that is read-only, as the library makes it by default.
import flatpickr from "flatpickr";
import "flatpickr/dist/flatpickr.css";

document.querySelector("#app").innerHTML = `
  <label>Arrival <input id="arrival"></label>
  <label>Departure <input id="departure"></label>`;

const pickers = {
  arrival: flatpickr("#arrival", { allowInput: true }),
  departure: flatpickr("#departure", { defaultDate: "2031-03-09" }),
};

window.appState = () =>
  Object.fromEntries(
    Object.entries(pickers).map(([name, { selectedDates }]) => [
      name,
      selectedDates.map((date) => flatpickr.formatDate(date, "Y-m-d")).join(),
    ]),
  );
