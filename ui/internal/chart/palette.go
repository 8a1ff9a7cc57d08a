package chart

import (
	"fmt"
	"slices"
	"strings"

	"benchline/internal/model"
)

// MaxLines is the number of sizes that a trend has colours and markers for.
const MaxLines = 6

// Palette holds the size, as a number, that has each colour and marker. A free one is empty.
type Palette [MaxLines]string

// NewPalette gives each size the place that it had in an earlier palette's String, or else the first that is free.
func NewPalette(earlier string, sizes []model.Size) (p Palette) {
	copy(p[:], strings.Split(earlier, ","))
	for i, held := range p {
		if !slices.ContainsFunc(sizes, func(size model.Size) bool { return size.Number() == held }) || slices.Index(p[:], held) < i {
			p[i] = ""
		}
	}
	for _, size := range sizes {
		if free := slices.Index(p[:], ""); free >= 0 && !slices.Contains(p[:], size.Number()) {
			p[free] = size.Number()
		}
	}
	return p
}

func (p Palette) String() string { return strings.TrimRight(strings.Join(p[:], ","), ",") }

// Tone names the colour and marker of a size's line.
func (p Palette) Tone(size model.Size) string { return Tone(max(slices.Index(p[:], size.Number()), 0)) }

// Tone names the colour and marker of a chart's nth line.
func Tone(line int) string { return fmt.Sprintf("s%d", line%MaxLines+1) }
