// The tab for SAR chips.

import { fill, note } from "../ui/dom.js";
import { ClassesTab } from "./tab.js";

export class ChipsTab extends ClassesTab {
  constructor() {
    super("chips", { thumbnails: true });
    this.welcome("chip", "Classify SAR chips", "Drop chips here, or a folder or zip of them: JPEG, PNG, TIFF, .npy, .mat, MSTAR Phoenix or SICD.");
  }

  display(result) {
    fill(this.stage, this.gallery(result, () => result.input.isSample && note("The sample is a simulated box, of none of the classes.")));
  }
}
