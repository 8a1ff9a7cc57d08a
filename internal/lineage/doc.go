// Package lineage says which launches belong together, and which came before which.
// The gate, the findings, the matrix and the trend all ask it, so they cannot disagree.
//
// A series' curves pass through it in steps:
//
//  1. A [Selection] picks the curves that a selector means. [OnMainLine] picks the main line's.
//  2. [Launches] joins the curves that are views of one launch.
//  3. [Cohorts] groups the launches by stack.
//  4. A [History] puts the cohorts in order of version, and gives each its predecessors.
//  5. [History.Strata] parts the cohorts into the lines of descent that run side by side.
package lineage
