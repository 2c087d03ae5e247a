// The tutorial's knapsack and ant demos, which show each generation as the server streams it.

import { ApiError, sendRequest } from "../shared/api.js";
import { findElement, findElements } from "../shared/dom.js";
import { clearError, showError } from "../shared/notifications.js";
import { drawCurve } from "../shared/plot.js";

const MIN_AXIS_LENGTH = 10; // generations

// `delayMs` is the delay after each generation, which slows a run enough to be watched.
const PROBLEMS = {
  knapsack: { delayMs: 120, showBestIndividual: showKnapsack },
  ant: { delayMs: 20, showBestIndividual: showAntPath },
};

function showKnapsack({ bits, points, cost }) {
  findElements("#knapsack-items tbody tr").forEach((row, index) => {
    row.classList.toggle("selected", bits[index] === 1);
    findElement(".bit", row).textContent = bits[index];
  });
  findElement("#points").textContent = points;
  findElement("#cost").textContent = `$${cost}`;
}

function showAntPath({ program, steps, svg }, pelletCount) {
  findElement("#ant-path").src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  findElement("#ant-path").alt = `The path of an ant that eats ${pelletCount} pellets in ${steps} steps`;
  findElement("#program").hidden = false;
  findElement("#program pre").textContent = indentProgram(program);
}

/** Formats the ant's `program` with indentation. A conditional with no nested conditional stays on one line. */
function indentProgram(program) {
  let depth = 0;
  const lines = program.match(/if food \{[^{}]*\} else \{[^{}]*\}|if food \{|\} else \{|\S+/g).map((line) => {
    if (line.startsWith("}")) depth -= 1;
    const indentedLine = "  ".repeat(depth) + line;
    if (line.endsWith("{")) depth += 1;
    return indentedLine;
  });
  return lines.join("\n");
}

/** Starts `runRequest` and yields each NDJSON report. Throws if the stream ends before the caller stops reading. */
async function* streamReports(runRequest) {
  const response = await sendRequest("POST", "/lessons/runs", runRequest);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let partialLine = "";
  try {
    for (let chunk; !(chunk = await reader.read().catch(() => ({ done: true }))).done;) {
      const lines = (partialLine + chunk.value).split("\n");
      partialLine = lines.pop();
      yield* lines.map((line) => JSON.parse(line));
    }
  } finally {
    reader.cancel().catch(() => {}); // closing the connection stops the search on the server
  }
  throw new ApiError({ detail: "The run was cut short. Check that the server is running, and try again." });
}

/** Updates the statistics and plot in `form` from `history`, the reports so far. */
function showProgress(form, history) {
  const latestReport = history.at(-1);
  for (const statistic of findElements("[data-statistic]", form)) {
    statistic.textContent = latestReport[statistic.dataset.statistic].toLocaleString("en");
  }
  const axisLength = Math.max(MIN_AXIS_LENGTH, history.length - 1);
  const buildCurve = (name) => history.map((report, index) => [index / axisLength, report[name]]);
  const minimum = Math.floor(Math.min(0, ...history.map(({ mean }) => mean)));
  const plot = findElement(".plot", form);
  drawCurve(plot, buildCurve("best"), minimum, Number(form.dataset.target), buildCurve("mean"));
  plot.ariaLabel = `The best fitness has gone from ${history[0].best} to ${latestReport.best}.`;
}

/** Binds the controls of `form`, which runs the problem named by its `data-problem`. */
function initialiseDemo(form) {
  const { problem, target } = form.dataset;
  const { delayMs, showBestIndividual } = PROBLEMS[problem];
  const { selection, seed } = form.elements;
  const [button, resultText] = [findElement("button", form), findElement(".run-result", form)];
  let activeRequest = null;

  function setActiveRequest(runRequest, message) {
    activeRequest = runRequest;
    button.textContent = runRequest ? "Stop" : "Run";
    resultText.textContent = message;
  }

  async function runSearch(runRequest) {
    const history = [];
    for await (const report of streamReports(runRequest)) {
      if (activeRequest !== runRequest) return;
      if ("solved" in report) {
        const result = report.solved ? `reached ${target}` : `ran out of evaluations at ${history.at(-1).best}`;
        return setActiveRequest(null, `Seed ${runRequest.seed} ${result} in generation ${history.length}.`);
      }
      history.push(report);
      showProgress(form, history);
      if (report.champion) showBestIndividual(report.champion, report.best);
      await new Promise((resolve) => setTimeout(resolve, delayMs));
    }
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    if (activeRequest) return setActiveRequest(null, `Seed ${activeRequest.seed} was stopped.`);
    const runRequest = {
      problem,
      selection: selection.value,
      seed: seed.value.trim() || Math.ceil(Math.random() * 9999),
    };
    clearError();
    setActiveRequest(runRequest, `Running seed ${runRequest.seed}…`);
    runSearch(runRequest).catch((error) => {
      if (activeRequest === runRequest) setActiveRequest(null, "");
      showError(error);
    });
  };
  selection.onchange = () => (findElement(".help", form).textContent = selection.selectedOptions[0].dataset.help);
  selection.onchange();
}

findElements("form[data-problem]").forEach(initialiseDemo);
