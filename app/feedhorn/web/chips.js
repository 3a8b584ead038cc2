import { showClasses } from "./classes.js";
import { note } from "./dom.js";

export const title = "SAR chips";
export const hint = "Drop chips here, or a folder or zip of them: JPEG, PNG, TIFF, .npy, .mat, MSTAR Phoenix or SICD.";
export const example = "scale=db";
export const defaultModel = "mstar-robust";

export function show(page, work) {
  const remark = () => page.isSample && note("The sample is a simulated box, of none of the classes.");
  return showClasses(page, work, "chips", { thumbnails: true }, remark);
}
