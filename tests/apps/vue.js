import { computed, createApp, reactive, ref } from "vue/dist/vue.esm-bundler.js";
import { COUNTRIES, EXTRAS, emptyForm, matching, NOTES_LIMIT, TICKETS, validate } from "./booking.js";

const template = `
<main>
  <h1>Book a workshop</h1>
  <form novalidate @submit.prevent="submit">
    <label>Full name <input v-model="form.name"></label>
    <label>Email <input type="email" v-model="form.email"></label>
    <label>Voucher <input :value="form.voucher" @input="form.voucher = $event.target.value.toUpperCase()"></label>
    <label for="notes">Notes</label>
    <textarea id="notes" :value="form.notes" @input="form.notes = $event.target.value.slice(0, NOTES_LIMIT)"></textarea>
    <label>Country
      <select v-model="form.country">
        <option v-for="(name, code) in COUNTRIES" :key="code" :value="code">{{ name }}</option>
      </select>
    </label>
    <label>Arrival <input type="date" v-model="form.arrival"></label>
    <fieldset>
      <legend>Ticket</legend>
      <label v-for="name in TICKETS" :key="name">
        <input type="radio" name="ticket" :value="name" v-model="form.ticket"> {{ name }}
      </label>
    </fieldset>
    <label v-if="form.ticket === 'Student'">School <input v-model="form.school"></label>
    <fieldset>
      <legend>Extras</legend>
      <label v-for="name in EXTRAS" :key="name">
        <input type="checkbox" :value="name" v-model="form.extras"> {{ name }}
      </label>
    </fieldset>
    <section aria-label="Workshops">
      <label>Filter <input type="search" v-model="filter"></label>
      <ul>
        <li v-for="name in matching(filter)" :key="name">
          <span>{{ name }}</span> <button type="button" :aria-pressed="form.workshop === name"
            @click="form.workshop = name">Choose</button>
        </li>
      </ul>
    </section>
    <label><input type="checkbox" v-model="form.terms"> Accept the terms</label>
    <p v-for="error in errors" :key="error" role="alert">{{ error }}</p>
    <button type="submit">Book</button>
  </form>
  <p v-if="booked" role="status">Booked {{ booked.workshop }} for {{ booked.name }}.</p>
</main>`;

const copy = (value) => JSON.parse(JSON.stringify(value));

function setup() {
  const form = reactive(emptyForm());
  const filter = ref("");
  const tried = ref(false);
  const booked = ref(null);
  const errors = computed(() => (tried.value ? validate(form) : []));
  window.appState = () => copy({ form, filter: filter.value, errors: errors.value, booked: booked.value });

  const submit = () => {
    tried.value = true;
    if (errors.value.length === 0) booked.value = copy(form);
  };
  return { form, filter, errors, booked, submit, matching, COUNTRIES, EXTRAS, NOTES_LIMIT, TICKETS };
}

createApp({ template, setup }).mount("#app");
