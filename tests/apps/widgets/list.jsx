// A thousand orders in TanStack Virtual, which draws only the rows near the view.
import { useVirtualizer } from "@tanstack/react-virtual";
import { useRef } from "react";
import { createRoot } from "react-dom/client";

const shipped = [];
window.appState = () => shipped;

function App() {
  const scroller = useRef(null);
  const list = useVirtualizer({ count: 1000, estimateSize: () => 24, getScrollElement: () => scroller.current });
  return (
    <section ref={scroller} aria-label="Orders" style={{ height: 600, overflow: "auto" }}>
      <ul style={{ height: list.getTotalSize(), margin: 0, position: "relative" }}>
        {list.getVirtualItems().map(({ index, key, size, start }) => (
          <li key={key} style={{ height: size, position: "absolute", top: 0, transform: `translateY(${start}px)` }}>
            <span>Order {index + 1}</span>{" "}
            <button type="button" onClick={() => shipped.push(index + 1)}>
              Ship
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}

createRoot(document.querySelector("#app")).render(<App />);
