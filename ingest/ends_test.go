package ingest_test

import (
	"fmt"
	"slices"
	"testing"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

func sendBW(command, depth string, local, remote int) string {
	return fmt.Sprintf(`%s
                    Send BW Test
 Connection type : RC           Using SRQ      : OFF
 %s
 local address: LID 0x74 QPN 0x0027 PSN 0x%x
 remote address: LID 0x6e QPN 0x0027 PSN 0x%x
 #bytes     #iterations    BW peak[MB/sec]    BW average[MB/sec]   MsgRate[Mpps]
 65536      1000             0.00               11000.00               0.176000
---------------------------------------------------------------------------------------
`, command, depth, local, remote)
}

func TestAServersFileAndItsClientsAreOneLaunch(t *testing.T) {
	const collected = "info.kernel=6&info.command=x&launch=a-1&"
	const pingpong = "bytes   #sent   #ack     total       time     MB/sec    usec/xfer   Mxfers/sec\n64      10      =10      1.2k        0.00s     10.00       6.40       0.16\n"
	for _, c := range []struct {
		name          string
		texts, stated [2]string
		want          string
	}{
		{name: "depths", texts: [2]string{sendBW("", "RX depth : 100", 1, 2), sendBW("", "TX depth : 64", 2, 1)},
			want: "[ib_send_bw (connection=RC, qps=1, rx_depth=100, tx_depth=64)]"},
		{name: "commands", texts: [2]string{sendBW("$ ib_send_bw -d a", "", 1, 2), sendBW("$ UCX_A=1 ib_send_bw -d b n1", "", 2, 1)},
			want: "[ib_send_bw (connection=RC, qps=1, UCX_A=1, args=-d b)]"},
		{name: "one command", texts: [2]string{sendBW("$ ib_send_bw -F", "", 1, 2), sendBW("", "", 2, 1)},
			want: "[ib_send_bw (connection=RC, qps=1, args=-F)]"},
		{name: "collectors", texts: [2]string{pingpong, pingpong},
			stated: [2]string{collected + "info.program=fi_pingpong -d a&label.args=-d a", collected + "info.program=fi_pingpong n1"}, want: "[fi_pingpong]"},
		{name: "stated labels", texts: [2]string{sendBW("", "", 1, 2), sendBW("", "", 2, 1)}, stated: [2]string{"label.end=s", "label.end=c"},
			want: "[ib_send_bw (connection=RC, qps=1, end=c) ib_send_bw (connection=RC, qps=1, end=s)]"},
		{name: "two clients", texts: [2]string{sendBW("", "TX depth : 32", 2, 1), sendBW("", "TX depth : 64", 2, 1)},
			want: "[ib_send_bw (connection=RC, qps=1, tx_depth=32) ib_send_bw (connection=RC, qps=1, tx_depth=64)]"},
		{name: "another branch", texts: [2]string{sendBW("", "", 1, 2), sendBW("", "TX depth : 64", 2, 1)}, stated: [2]string{"", "branch=fix"},
			want: "[ib_send_bw (connection=RC, qps=1) ib_send_bw (connection=RC, qps=1, tx_depth=64)]"},
	} {
		for _, order := range [][]int{{0, 1}, {1, 0}} {
			f := newFixture(t)
			var stored, files []*model.Run
			for _, i := range order {
				run := f.upload([]byte(c.texts[i]), c.stated[i]).Run
				stored, files = append(stored, run), append(files, sure(f.Preview(f.ctx, []byte(c.texts[i]), run.Stated, nil)))
			}
			lineage.JoinEnds(files)
			sure(f.Reparse(f.ctx, stored[0].ID))
			for i, run := range stored {
				stored[i] = sure(f.store.Run(f.ctx, run.ID))
			}
			for _, runs := range [][]*model.Run{stored, files} {
				if got := launchesOf(runs); got != c.want {
					t.Errorf("%s in the order %v:\n got %s\nwant %s", c.name, order, got, c.want)
				}
			}
		}
	}
}

// launchesOf names each launch's series.
func launchesOf(runs []*model.Run) string {
	curves := map[string][]model.Curve{}
	for _, run := range runs {
		all := run.Curves()
		first := all[slices.IndexFunc(all, func(c model.SeriesCurve) bool { return c.Series.Headline })]
		curves[first.Series.Title()] = append(curves[first.Series.Title()], first.Curve)
	}
	var titles []string
	for title, own := range curves {
		titles = append(titles, slices.Repeat([]string{title}, len(lineage.Launches(own)))...)
	}
	slices.Sort(titles)
	return fmt.Sprint(titles)
}
