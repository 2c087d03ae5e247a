// The page that inspects a stored design.

import { findElement } from "../shared/dom.js";
import { openDraft } from "../shared/drafts.js";
import { Inspector } from "./inspector.js";

const { id, name } = findElement("#design").dataset;

new Inspector().open({ design: id }, name);
findElement("#edit-grammar").onclick = () => openDraft({ design: id });
