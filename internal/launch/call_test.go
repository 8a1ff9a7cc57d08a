package launch

import (
	"maps"
	"strings"
	"testing"

	"benchline/internal/model"
)

// identity lists what decides a series.
func identity(entries map[string]string) string {
	entries = maps.Clone(entries)
	maps.DeleteFunc(entries, func(key, _ string) bool { return strings.HasPrefix(key, "info.") })
	return strings.NewReplacer("label.", "", "param.", "").Replace(model.DescribeSettings(entries))
}

func readLine(line string, site Site) *Call { return Read(split(line, nil)[0], site) }

func TestACommandMeansTheSameRunOrLogged(t *testing.T) {
	for _, c := range [][2]string{
		{"mpirun -np 2 ./osu_latency", "ranks=2"},
		{"/a/mpirun --allow-run-as-root -n 2 --mca pml ucx --mca btl_base_verbose 9 -x UCX_TLS=rc,sm -x LD_LIBRARY_PATH=/a /a/osu_bw -m 8:64", "OMPI_MCA_pml=ucx, UCX_TLS=rc,sm, args=-m 8:64, ranks=2"},
		{"env OMPI_MCA_pml=ucx mpirun -H a:4,b:4,a --map-by node --unknown 7 -np 4 osu_bw", "OMPI_MCA_pml=ucx, map-by=node, nodes=2, ranks=4"},
		{"mpirun --gomca btl_tcp_if_include ib0 --mca oob_tcp_if_include eth0 --mapby core --bindto none -n 2 osu_bw", "OMPI_MCA_btl_tcp_if_include=ib0, bind-to=none, map-by=core, ranks=2"},
		{"mpirun --bind-to-core --bynode -d -np 2 -H a:2,b:2 ./mine", "bind-to=core, map-by=node, nodes=2, ranks=2"},
		{"mpirun -np 1 osu_bw D : -np 1 osu_bw H", "args=D, ranks=2"},
		{"mpirun -np 2 /usr/bin/python3 -m mpi4py.bench ringtest -n 8", "args=ringtest -n 8, ranks=2"},
		{"mpiexec.hydra -hosts a,b -ppn 4 -iface ib0 -genv I_MPI_TUNING_BIN /t/a.dat -genv I_MPI_DEBUG=5 IMB-MPI1 Allreduce -msglen /job/7/sizes",
			"I_MPI_TUNING_BIN=a.dat, args=Allreduce -msglen sizes, iface=ib0, nodes=2, ranks-per-node=4, ranks=8"},
		{"MVP_IBA_HCA=mlx5_0 mpirun_rsh -np 2 a b SHARP_COLL_ENABLE_SAT=1 ./osu_bw", "MVP_IBA_HCA=mlx5_0, SHARP_COLL_ENABLE_SAT=1, nodes=2, ranks=2"},
		{"mpiexec -n 8 --ppn 4 -d 8 --cpu-bind=verbose,depth --env MPICH_OFI_NIC_POLICY=NUMA --no-transfer ./osu_bcast",
			"MPICH_OFI_NIC_POLICY=NUMA, cpu-bind=depth, cpus-per-task=8, nodes=2, ranks-per-node=4, ranks=8"},
		{"srun -N2 -n64 --mpi=pmix -p debug --cpu-bind=cores --export=ALL,UCX_TLS=dc numactl -m 0 osu_allreduce", "UCX_TLS=dc, cpu-bind=cores, nodes=2, numactl=-m 0, ranks=64"},
		{`srun -ulN 2-2 -K --export='ALL,UCX_TLS="rc,sm",UCX_A=1' osu_bw`, "UCX_A=1, UCX_TLS=rc,sm, nodes=2, ranks=2"},
		{"flux run -N2 -n8 -o cpu-affinity=per-task --env=UCX_TLS=rc -x ./osu_bcast", "UCX_TLS=rc, cpu-bind=per-task, nodes=2, ranks=8"},
		{"srun -K1 -n2 ./mine -s 8", "args=-s 8, ranks=2"},
		{"mpirun -tune -n 2 osu_bw", "tune=on, ranks=2"},
		{"jsrun -n12 -a2 -r 6 -E UCX_TLS=rc ./osu_bcast", "UCX_TLS=rc, nodes=2, rs_per_host=6, tasks_per_rs=2, ranks=24"},
		{"aprun -n64 -N 32 -cc depth -ss -q ./osu_bcast", "cpu-bind=depth, mem-bind=local, nodes=2, ranks-per-node=32, ranks=64"},
		{"ibv_rc_pingpong -d mlx5_0 -g 0 -e -p 18515", "args=-d mlx5_0 -g 0 -e, transport=rc"},
		{"ibv_rc_pingpong -d mlx5_0 -g 0 -e vm-2 --port=1", "args=-d mlx5_0 -g 0 -e, transport=rc"},
		{"timeout 60 ib_write_bw 10.0.0.4 -a -c RC -p2000 --report_gbits", "args=-a -c RC --report_gbits"},
		{"taskset -c 1 fi_pingpong -p shm -P 14001 -S all node7", "args=-p shm -S all, taskset=-c 1"},
		{"UCX_TLS=rc MY_TOKEN=hush ./mine -s 8", "UCX_TLS=rc, args=-s 8"},
	} {
		line, want := c[0], c[1]
		if got := identity(readLine(line, Site{}).Entries(nil)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", line, got, want)
		}
		logged := Scan("", []byte("[me@n1 osu]$ "+line+" 2>&1 | tee log\n8 0.42\n")).Match([]Result{{Line: 2, Benchmark: "mine_bw", Custom: true}})[0]
		if logged == nil || identity(logged.Entries) != want {
			t.Errorf("in a log, %s gives %v", line, logged)
		}
	}
}

// The rules for srun, MPICH and Intel MPI are what Slurm 22.05, MPICH 5.0 and Intel MPI 2021.17 did with several hosts on loopback.
func TestNodesAreThoseUsed(t *testing.T) {
	granted := Allocation{Hosts: "n[1-3]", Slots: "4,1(x2)", Nodes: 3, Tasks: 6}
	files := map[string]string{"slots": "a slots=2 # first\nb slots=2", "bare": "a\nb", "repeated": "a\na\nb\nb"}
	for _, c := range []struct {
		line, want, mpi string
		granted         Allocation
	}{
		{line: "mpirun -np 2 -H a:2,b:2", want: "2 on a"},
		{line: "mpirun -np 3 -H a:2,b:2,c", want: "3 on a,b"},
		{line: "mpirun -H a,a,b", want: "3 on a,b"},
		{line: "mpirun -np 2 -H a:2,b:2 --map-by ppr:1:node", want: "2 on a,b"},
		{line: "mpiexec -n 2 -ppn 2 -hosts a,b", want: "2 on a"},
		{line: "mpirun -np 3 --hostfile slots", want: "3 on a,b"},
		{line: "mpirun -np 2 --hostfile repeated", want: "2 on a"},
		{line: "mpirun -np 8 --hostfile bare", want: "8 on a", mpi: "openmpi"},
		{line: "mpirun --hostfile slots", want: "4 on a,b"},
		{line: "mpirun", want: "6 on n1,n2,n3", granted: granted},
		{line: "PBS_NODEFILE=repeated mpiexec -n 2", want: "2 on a"},
		{line: "PBS_NODEFILE=bare mpiexec -n 2", want: "2 on a,b", mpi: "openmpi"},
		{line: "LSB_DJOB_HOSTFILE=repeated mpirun", want: "4 on a,b"},
		{line: "mpiexec -f bare", want: "2 on a,b", mpi: "mpich"},
		{line: "mpiexec -n 2 -map-by node -hosts a:2,b:2", want: "2 on a", mpi: "mpich"},
		{line: "mpiexec -n 2 -hosts a:1,b:1", want: "2 on a", mpi: "intelmpi"},
		{line: "mpiexec -n 9 -f bare", want: "9 on a,b", mpi: "intelmpi"},
		{line: "mpiexec -n 2 -rr -hosts a,b", want: "2 on a,b", mpi: "intelmpi"},
		{line: "mpiexec -n 2 -ppn 1 -hosts-group n[1-3]", want: "2 on n1,n2", mpi: "intelmpi"},
		{line: "mpiexec -n 2 -machinefile bare", want: "2 on a,b", mpi: "intelmpi"},
		{line: "mpiexec -n 2 -ppn 1 -machinefile repeated", want: "2 on a", mpi: "intelmpi"},
		{line: "aprun -n 3 -N 1 -L 10-11,15", want: "3 on 10,11,15"},
		{line: "mpirun -np 4", want: "4 on n1", granted: granted},
		{line: "mpirun -np 5", want: "5 on n1,n2", granted: granted},
		{line: "srun -w n[08-10] -n2", want: "2 on n08,n09"},
		{line: "srun -w n1,n2 --ntasks-per-node=2", want: "4 on n1,n2"},
		{line: "srun", want: "6 on n1,n2,n3", granted: granted},
		{line: "srun -w n1,n2", want: "6 on n1,n2,n3", granted: granted},
		{line: "srun -n4", want: "4 on n1,n2,n3", granted: granted},
	} {
		site := Site{Allocation: c.granted, MPI: c.mpi, Cores: 8, ReadFile: func(name string, _ map[string]string) string { return files[name] }}
		call := readLine(c.line+" osu_bw", site)
		entries, hosts := call.Entries(nil), call.Hosts("")
		if got := entries["param.ranks"] + " on " + strings.Join(hosts, ","); got != c.want || entries["label.nodes"] != countAbove(1, len(hosts)) {
			t.Errorf("%s: got %s and %q nodes, want %s", c.line, got, entries["label.nodes"], c.want)
		}
	}
}

func TestOnlyTheVariablesThatReachTheRanksCount(t *testing.T) {
	env := map[string]string{"UCX_TLS": "rc", "MPICH_SMP_SINGLE_COPY_MODE": "CMA", "MPICH_DIR": "/a", "NCCL_INCLUDE": "/a", "HOME": "/a"}
	for line, want := range map[string]string{
		"srun osu_bw":                                          "MPICH_SMP_SINGLE_COPY_MODE=CMA, UCX_TLS=rc",
		"mpiexec -genvnone osu_bw":                             "MPICH_SMP_SINGLE_COPY_MODE=CMA, UCX_TLS=rc",
		"flux run --env=-MPICH_* osu_bw":                       "UCX_TLS=rc",
		"flux run --env-remove=* --env=/^UCX/ --env=H* osu_bw": "UCX_TLS=rc",
		"PALS_CPU_BIND=verbose,core mpiexec osu_bw":            "MPICH_SMP_SINGLE_COPY_MODE=CMA, PALS_CPU_BIND=verbose,core, UCX_TLS=rc, cpu-bind=core",
		"srun --export=NONE osu_bw":                            "",
		"srun --export=UCX_TLS osu_bw":                         "UCX_TLS=rc",
	} {
		if got := identity(readLine(line, Site{Env: env}).Entries(nil)); got != want {
			t.Errorf("%s: got %s", line, got)
		}
	}
}

func FuzzAnyTextIsReadWithoutHarm(f *testing.F) {
	f.Add("$ A=1 srun -lN2 -w n[1-3][0-2] --export=A=\"b $(x) ${y ./osu_bw : -n \\\n#SBATCH \n+ env -u\nmpirun --mca")
	f.Fuzz(func(t *testing.T, text string) {
		Scan(text, []byte(text)).Match([]Result{{Line: 1, Benchmark: "osu_bw"}, {Line: 3, Custom: true}})
		stated := model.Metadata{Info: map[string]string{"command": text, "kernel": "6"}}
		if once := Upgrade(stated); once.Info[ProgramKey] != "" && !maps.Equal(Upgrade(once).Flat(), once.Flat()) {
			t.Errorf("a second upgrade changes %v", once)
		}
	})
}
