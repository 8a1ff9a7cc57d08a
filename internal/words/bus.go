package words

import "benchline/internal/model"

// Medians gives both sides' figures at a point that has them.
func Medians(s *model.Series, point model.ComparedPoint) string {
	text := Value(*point.Base, "") + " → " + Value(*point.Head, s.Unit)
	if bus := BusBandwidth(point); bus != "" {
		text += " (bus bandwidth " + bus + " GB/s)"
	}
	return text
}

// BusBandwidth gives both sides' in GB/s, as nccl-tests prints it, or "" if the point has none.
func BusBandwidth(point model.ComparedPoint) string {
	if point.BaseBusBandwidth == nil || point.HeadBusBandwidth == nil || *point.BaseBusBandwidth+*point.HeadBusBandwidth == 0 {
		return ""
	}
	return Value(*point.BaseBusBandwidth/1000, "") + " → " + Value(*point.HeadBusBandwidth/1000, "")
}
