package sandbox

import (
	"testing"
	"time"
)

func TestTimeInWhichAGuestDoesNotRunIsNotCharged(t *testing.T) {
	const pause = 300 * time.Millisecond
	var c clock
	defer c.stop()
	for c.spent() == 0 {
		continue
	}
	time.Sleep(pause)
	if spent := c.spent(); spent > pause/2 {
		t.Errorf("%s were charged for a pause", spent)
	}
}
