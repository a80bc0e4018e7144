// A Quill editor with its toolbar.
import Quill from "quill";
import "quill/dist/quill.snow.css";

document.querySelector("#app").innerHTML = '<div id="editor"><p>First <b>draft</b></p><p>Second line</p></div>';

const quill = new Quill("#editor", { theme: "snow", modules: { toolbar: ["bold", "italic"] } });
quill.root.ariaLabel = "Message";

window.appState = () => quill.getContents().ops;
