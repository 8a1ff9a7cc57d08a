package model

// GroupBy splits items by a key, in the order in which the keys first come.
func GroupBy[T any, K comparable](items []T, keyOf func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		if _, known := places[key]; !known {
			places[key], groups = len(groups), append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], item)
	}
	return groups
}
