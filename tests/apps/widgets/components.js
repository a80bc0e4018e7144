// A form of Shoelace's web components. Its state is built from their own events.
import "@shoelace-style/shoelace/dist/themes/light.css";
import "@shoelace-style/shoelace/dist/components/button/button.js";
import "@shoelace-style/shoelace/dist/components/checkbox/checkbox.js";
import "@shoelace-style/shoelace/dist/components/dialog/dialog.js";
import "@shoelace-style/shoelace/dist/components/input/input.js";
import "@shoelace-style/shoelace/dist/components/option/option.js";
import "@shoelace-style/shoelace/dist/components/select/select.js";
import "@shoelace-style/shoelace/dist/components/switch/switch.js";
import "@shoelace-style/shoelace/dist/components/textarea/textarea.js";

document.querySelector("#app").innerHTML = `
  <form>
    <sl-input name="name" label="Full name"></sl-input>
    <sl-textarea name="notes" label="Notes" rows="2"></sl-textarea>
    <sl-select name="plan" label="Plan">
      <sl-option value="free">Free</sl-option>
      <sl-option value="plus">Team Plus</sl-option>
      <sl-option value="team">Team</sl-option>
    </sl-select>
    <sl-select name="topics" label="Topics" multiple>
      <sl-option value="craters">Craters</sl-option>
      <sl-option value="orbits">Orbits</sl-option>
      <sl-option value="tides">Tides</sl-option>
    </sl-select>
    <p><sl-checkbox name="newsletter">Newsletter</sl-checkbox></p>
    <p><sl-switch name="dark">Dark mode</sl-switch></p>
    <sl-button id="save">Save</sl-button>
  </form>
  <sl-dialog label="Save the account?">
    This replaces what was saved before.
    <sl-button id="confirm" slot="footer">Save</sl-button>
  </sl-dialog>`;

const state = { form: {} };
const dialog = document.querySelector("sl-dialog");

document.querySelector("form").addEventListener("sl-input", ({ target }) => {
  state.form[target.name] = target.checked ?? target.value;
});
document.querySelector("#save").addEventListener("click", () => dialog.show());
document.querySelector("#confirm").addEventListener("click", () => {
  state.saved = { ...state.form };
  dialog.hide();
});

window.appState = () => state;
