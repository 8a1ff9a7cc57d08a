package launch

import (
	"net/url"
	"testing"

	"benchline/internal/model"
)

// Each record is what the first release's collector stated for the command.
func TestAnOlderCollectorsRunJoinsTodaysSeries(t *testing.T) {
	for _, c := range []struct{ command, record, want string }{
		{"mpirun -np 2 --mca btl_tcp_if_include ib0 osu_bw", "param.ranks=2&info.OMPI_MCA_btl_tcp_if_include=ib0", "OMPI_MCA_btl_tcp_if_include=ib0, ranks=2"},
		{"mpirun -np 2 osu_bw", "param.ranks=2&label.UCX_TLS=rc&info.I_MPI_TUNING_BIN=/a/t.dat", "I_MPI_TUNING_BIN=t.dat, UCX_TLS=rc, ranks=2"},
		{"mpirun -np 2 -H a:2,b:2 --bindto none osu_bw", "param.ranks=2&label.nodes=2&info.hosts=a,b", "bind-to=none, ranks=2"},
		{"mpirun -np 2 --hostfile hosts osu_bw", "param.ranks=2&label.nodes=2&info.hosts=a,b", "nodes=2, ranks=2"},
		{"srun -w n[1-2] -n2 osu_bw", "param.ranks=2&info.hosts=n[1-2]", "nodes=2, ranks=2"},
		{"srun osu_bw", "job=slurm-1&param.ranks=4&label.nodes=2&info.hosts=n[1-2]", "job=slurm-1, nodes=2, ranks=4"},
		{"aprun -n 4 -N 2 osu_bw -m 8", "label.args=-n 4 -N 2 osu_bw -m 8&info.hosts=login", "args=-m 8, nodes=2, ranks-per-node=2, ranks=4"},
		{"export MPICH_A=1; mpirun -np $N -H a:2,b:2 osu_bw -m $N | cat", "param.ranks=2&label.nodes=2&label.args=-m 2&info.hosts=a,b", "MPICH_A=1, args=-m 2, ranks=2"},
		{"mpirun -np 2 --mca btl_tcp_if_include $IF osu_bw", "param.ranks=2&info.OMPI_MCA_btl_tcp_if_include=eth0", "OMPI_MCA_btl_tcp_if_include=eth0, ranks=2"},
		{"fi_msg_bw -m -p tcp n1", "label.args=-m -p tcp n1", "args=-p tcp"},
		{"apptainer exec a.sif mpirun -np 2 osu_bw", "label.args=exec a.sif mpirun -np 2 osu_bw", "container=a.sif, ranks=2"},
		// What a user stated or dropped stands.
		{"mpirun -np 2 -H a:2,b:2 --mca btl_tcp_if_include ib0 osu_bw -m 8", "param.ranks=2&label.nodes=7&info.hosts=a,b", "nodes=7, ranks=2"},
		// Today's collector has had the last word already.
		{"mpirun -np 2 --bindto none osu_bw", "param.ranks=2&info.program=osu_bw", "ranks=2"},
	} {
		values, _ := url.ParseQuery(c.record + "&info.kernel=6.1&info.command=" + url.QueryEscape(c.command))
		stated, err := model.ParseMetadata(values)
		upgraded := Upgrade(stated)
		if got := identity(upgraded.Flat()); err != nil || got != c.want || upgraded.Info[ProgramKey] == "" {
			t.Errorf("%s: got %s (%v), want %s", c.command, got, err, c.want)
		}
	}
}

func TestAnOlderCollectorsHostsAreNamedAsTodays(t *testing.T) {
	for _, c := range [][3]string{{"srun osu_bw", "n[1-2]", "n1,n2"}, {"mpirun -np 2 -H a:2,b:2 osu_bw", "a,b", "a"}, {"mpirun -np 2 -H a:2,b:2 osu_bw", "mine", "mine"}} {
		if got := Upgrade(model.Metadata{Info: map[string]string{"kernel": "6", "command": c[0], "hosts": c[1]}}).Info["hosts"]; got != c[2] {
			t.Errorf("%s on %s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}
