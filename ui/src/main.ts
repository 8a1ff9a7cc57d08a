/*! Includes uPlot, copyright Leon Sorokin, under the MIT licence: see uplot-license.txt. */
import { drawCharts } from "./chart";
import { enhanceControls } from "./controls";
import { enhanceDropZones } from "./drop";
import { keepPlace } from "./place";
import { enhanceUpload } from "./upload";

document.documentElement.classList.add("scripted");
enhanceControls();
enhanceDropZones();
enhanceUpload();
drawCharts();
keepPlace();
