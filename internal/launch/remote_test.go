package launch

import (
	"strings"
	"testing"
)

func TestAClientThatSSHStartsNamesBothHosts(t *testing.T) {
	for log, want := range map[string]string{
		"+ ssh n2 ib_write_bw -a n1": "n2 n1",
		"+ ssh n1 ib_write_bw -a\n+ sleep 1\n+ ssh -tt -o BatchMode=yes root@n2 ib_write_bw -a n1": "n2 n1",
		"me@login:~$ ssh -p22 n2 'cd /tmp; numactl -N 0 ib_write_bw -a n1'":                        "n2 n1",
		"+ ssh n2 uptime": "",
		"+ ssh -l":        "",
	} {
		var hosts []string
		line := strings.Count(log, "\n") + 2
		if reading := Scan("", []byte(log+"\n #bytes\n")).Match([]Result{{Line: line, Benchmark: "ib_write_bw"}})[0]; reading != nil {
			hosts = reading.Hosts
		}
		if got := strings.Join(hosts, " "); got != want {
			t.Errorf("%s: got %q, want %q", log, got, want)
		}
	}
}
