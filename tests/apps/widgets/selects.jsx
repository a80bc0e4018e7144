// Custom selects: react-select, single and multiple, and Radix.
import * as Radix from "@radix-ui/react-select";
import { useLayoutEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import Select from "react-select";

const optionsOf = (labels) => labels.map((label) => ({ label, value: label.toLowerCase() }));
const COUNTRIES = optionsOf(["Equatorial Guinea", "Guinea", "Guinea-Bissau", "New Zealand", "Norway"]);
const TOPPINGS = optionsOf(["Basil", "Olives", "Onions", "Peppers"]);
const SIZES = optionsOf(["Small", "Extra Large", "Large", ...Array.from({ length: 40 }, (_, at) => `Size ${at + 1}`)]);

function Size({ onChange }) {
  return (
    <Radix.Root onValueChange={onChange}>
      <Radix.Trigger id="size">
        <Radix.Value placeholder="Pick one" />
      </Radix.Trigger>
      <Radix.Portal>
        <Radix.Content position="popper" style={{ background: "white", maxHeight: 200 }}>
          <Radix.Viewport>
            {SIZES.map(({ label, value }) => (
              <Radix.Item key={value} value={value} disabled={label === "Small"}>
                <Radix.ItemText>{label}</Radix.ItemText>
              </Radix.Item>
            ))}
          </Radix.Viewport>
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

function App() {
  const [order, setOrder] = useState({ toppings: [] });
  const set = (change) => setOrder((old) => ({ ...old, ...change }));
  useLayoutEffect(() => {
    window.appState = () => order;
  });
  return (
    <form>
      <label htmlFor="country">Country</label>
      <Select inputId="country" options={COUNTRIES} onChange={({ value }) => set({ country: value })} />
      <label htmlFor="toppings">Toppings</label>
      <Select
        inputId="toppings"
        isMulti
        options={TOPPINGS}
        onChange={(chosen) => set({ toppings: chosen.map(({ value }) => value) })}
      />
      <label htmlFor="origin">Origin</label>
      <Select
        inputId="origin"
        isSearchable={false}
        options={COUNTRIES}
        onChange={({ value }) => set({ origin: value })}
      />
      <label htmlFor="size">Size</label>
      <Size onChange={(size) => set({ size })} />
    </form>
  );
}

createRoot(document.querySelector("#app")).render(<App />);
