/*! Includes uPlot, copyright Leon Sorokin, under the MIT licence: see uplot-license.txt. */
import { drawCharts } from "./chart";
import { enhanceControls } from "./controls";
import { enhanceDropZones } from "./drop";

document.documentElement.classList.add("scripted");
enhanceControls();
enhanceDropZones();
drawCharts();
