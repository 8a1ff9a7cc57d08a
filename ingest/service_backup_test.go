package ingest_test

import (
	"bytes"
	"testing"

	"benchline/internal/model"
	"benchline/internal/site/archive"
	"benchline/internal/test/storetest"
	"benchline/storage"
)

func TestARestoredSiteGoesOnWhereItsBackupWas(t *testing.T) {
	const collected = "info.kernel=6&info.command=mpirun -np 2 osu_latency&param.ranks=2"
	f := newFixture(t)
	attachment := sure(f.Attach(f.ctx, []byte("UCX_LOG_BUFFER=1K\nUCX_RNDV_THRESH=256\n")))
	server := f.upload([]byte(sendBW("", "RX depth : 100", 1, 2)), "info.configuration="+attachment.ID)
	f.upload(osuUpTo(1, 1), collected+"&info.program=osu_latency&info.formerly=label.MPICH_A%3D&label.MPICH_A=1")
	var backup bytes.Buffer
	if err := f.Upgrade(f.ctx); err != nil {
		t.Fatal(err)
	}
	if err := archive.Write(f.ctx, f.store, &backup); err != nil {
		t.Fatal(err)
	}
	want := storetest.MustRead(t, f.store)

	storetest.Each(t, func(t *testing.T, options storage.Options) {
		sure(archive.Restore(t.Context(), bytes.NewReader(backup.Bytes()), options))
		f := fixtureOn(t, storetest.OpenAt(t, options))
		if diff := want.Diff(storetest.MustRead(t, f.store)); diff != "" {
			t.Errorf("the restored site differs:\n%.2000s", diff)
		}
		if got := sure(f.store.Internals(f.ctx, server.Run)); got == nil || got.Settings["UCX_RNDV_THRESH"] != "256" {
			t.Errorf("the attachment gives %+v", got)
		}
		client := f.upload([]byte(sendBW("", "TX depth : 64", 2, 1)), "")
		if got := launchesOf([]*model.Run{sure(f.store.Run(f.ctx, server.ID)), client.Run}); got != "[ib_send_bw (connection=RC, qps=1, rx_depth=100, tx_depth=64)]" {
			t.Errorf("a client and its restored server are %s", got)
		}
		if old := f.upload(osuUpTo(1, 2), collected); old.Labels["MPICH_A"] != "1" {
			t.Errorf("an older collector's run has the labels %v", old.Labels)
		}
	})
}
