package tuning

import (
	"os"
	"strings"
	"testing"

	"benchline/internal/model"
)

func configuration(t *testing.T, version string) Side {
	t.Helper()
	text, err := os.ReadFile("../../plugins/parsers/selection/testdata/ucx_info-c-" + version + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	side := Side{Effective: map[string]string{}}
	for line := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n") {
		name, value, _ := strings.Cut(line, "=")
		side.Effective[name] = value
	}
	return side
}

func TestTheTransportsInUseComeFirst(t *testing.T) {
	base, head := configuration(t, "1.15.0"), configuration(t, "1.16.0")
	head.Effective["OMPI_MCA_pml"] = "ucx"
	head.Choices = []model.LibraryChoice{{Via: "50% on sysv/memory and 50% on cma/memory"}}
	base.Effective["ucx.configure"], head.Effective["ucx.configure"] = "--prefix=/a --enable-mt", "--enable-mt --prefix=/b"
	base.Choices = head.Choices
	scopes := map[string]model.Scope{}
	changes := Changes(base, head)
	for _, c := range changes {
		scopes[c.Setting] = c.Scope
	}
	if first := changes[0]; first.Setting != "UCX_SYSV_FIFO_SIZE" || *first.Base != "64" || *first.Head != "256" {
		t.Errorf("the first change is %s", first.Setting)
	}
	for name, want := range map[string]model.Scope{
		"UCX_PROTO_ENABLE": model.General, "UCX_RCACHE_MEM_PRIO": model.General, "UCX_POSIX_FIFO_SIZE": model.Unused, "UCX_RC_MLX5_ALLOC": model.Unused,
		"UCX_MODULE_DIR": "", "ucx.configure": "", "OMPI_MCA_pml": "",
	} {
		if scopes[name] != want {
			t.Errorf("%s is %q, want %q", name, scopes[name], want)
		}
	}
}

func TestOnlyWhatIsKnownToBeNarrowerIsSafe(t *testing.T) {
	value := func(text string) *string {
		if text == "unset" {
			return nil
		}
		return &text
	}
	for change, want := range map[string]bool{
		"UCX_TLS self,sm self,sysv": false, "UCX_TLS self,sysv self,sm": true, "UCX_TLS self,sm all": true, "UCX_TLS self,sm unset": true,
		"UCX_TLS self,sm ^tcp": true, "UCX_TLS ^tcp ^tcp,ib": false, "UCX_TLS ^tcp,ib ^tcp": true, "UCX_TLS ^tcp self,sm": false, "UCX_TLS ^tcp tcp": true,
		"UCX_TLS unset self": false, "UCX_NET_DEVICES lo eth0": true, "UCX_NET_DEVICES all lo": false, "UCX_NET_DEVICES lo,eth0 lo": false,
		"OMPI_MCA_btl self self,tcp": true, "OMPI_MCA_btl self,tcp self": false, "OMPI_MCA_pml ucx ob1": true, "OMPI_MCA_btl unset tcp": true,
		"OMPI_MCA_btl_tcp_if_exclude eth0,eth1 eth0": true, "OMPI_MCA_btl_tcp_if_exclude eth0 eth0,eth1": false, "OMPI_MCA_oob_tcp_if_include lo unset": true,
		"OMPI_MCA_pml_ucx_priority 51 0": true, "NCCL_IB_DISABLE 1 0": true, "NCCL_SOCKET_IFNAME lo eth0": true, "UCX_TCP_BRIDGE_ENABLE n y": true,
		"UCX_RNDV_THRESH 256 auto": false, "OMPI_MCA_btl_vader_eager_limit 256 unset": false,
	} {
		f := strings.Fields(change)
		if MayWiden(f[0], value(f[1]), value(f[2])) != want {
			t.Errorf("%s: want %v", change, want)
		}
	}
}

func TestAValueThatOpenMPIMisprintsIsNoDifference(t *testing.T) {
	side := func(value string) Side {
		return Side{Effective: map[string]string{"OMPI_MCA_pml_ucx_multi_send_nb": value, "OMPI_MCA_mpi_yield_when_idle": value}}
	}
	if changes := Changes(side("false"), side("true")); len(changes) != 1 || changes[0].Setting != "OMPI_MCA_mpi_yield_when_idle" {
		t.Errorf("the changes are %+v", changes)
	}
}
