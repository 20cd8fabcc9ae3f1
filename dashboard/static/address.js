// Writes the address, and tells the server of Back and Forward. Streamlit's own query parameters
// would add an entry to the history at each move of the cursor.

let tab; // The token of the session that this page began with.
let page; // What the present entry of the history shows; unknown on arriving at one.
let went = null;
let report;

addEventListener("popstate", () => {
  page = undefined;
  went = String(Math.random());
  report("went", { id: went, query: location.search.slice(1) });
});

export default function ({ data, setStateValue }) {
  report = setStateValue;
  tab ??= data.tab;
  // The connection was lost for so long that the session has gone. The address leads to its work.
  if (tab !== data.tab) return location.reload();
  if (data.followed !== went || !data.settled) return;
  const shown = JSON.stringify(data.page);
  history[page && page !== shown ? "pushState" : "replaceState"](null, "", `?${data.query}`);
  page = shown;
}
