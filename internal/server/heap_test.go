package server

import "testing"

func TestOnlyASmallHeapGetsMoreRoomThanTheDefault(t *testing.T) {
	for live, want := range map[uint64]int{0: 400, 8 << 20: 200, 16 << 20: 100, 1 << 30: 100} {
		if got := gcPercent(live); got != want {
			t.Errorf("GOGC is %d for %d bytes, want %d", got, live, want)
		}
	}
}
