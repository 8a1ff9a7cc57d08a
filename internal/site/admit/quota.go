package admit

import "sync"

// Quota counts the requests that each caller has under way. The zero value is ready.
type Quota struct {
	mutex  sync.Mutex
	counts map[string]int
}

// Take counts one more request, unless the caller is at the limit.
func (q *Quota) Take(caller string, limit int) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.counts[caller] >= limit {
		return false
	}
	if q.counts == nil {
		q.counts = map[string]int{}
	}
	q.counts[caller]++
	return true
}

// Return ends a request that Take allowed.
func (q *Quota) Return(caller string) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.counts[caller]--; q.counts[caller] == 0 {
		delete(q.counts, caller)
	}
}
