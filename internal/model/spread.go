package model

// Spread picks at most so many items, evenly, with the first and the last among them.
func Spread[T any](items []T, most int) []T {
	picked := make([]T, min(len(items), most))
	for i := range picked {
		picked[i] = items[i*(len(items)-1)/max(len(picked)-1, 1)]
	}
	return picked
}
