package uploader

import (
	"context"
	"errors"
	"fmt"
	"io"

	"benchline/api/client"
	"benchline/internal/cli/spool"
	"benchline/internal/model"
)

// Courier takes each launch's record to a server, or else to a spool. Time on a
// cluster is dear, so a record that the server does not take is spooled too.
type Courier struct {
	teller
	server *client.Client
	folder string
	// lost is why a record that was meant for the server is in the spool.
	lost                        error
	uploaded, spooled, unparsed int
}

// NewCourier delivers to the spool alone if server is nil.
func NewCourier(server *client.Client, folder string, messages io.Writer) (*Courier, error) {
	c := &Courier{teller: teller{out: messages}, server: server, folder: folder}
	if server == nil {
		return c, spool.Prepare(folder)
	}
	return c, nil
}

// Deliver fails only if the record could be kept nowhere.
func (c *Courier) Deliver(ctx context.Context, name string, raw []byte, stated model.Metadata) error {
	if c.server != nil {
		receipt, err := c.server.Upload(ctx, raw, stated)
		if err == nil {
			if c.uploaded++; receipt.Status == model.Unparsed {
				c.unparsed++
			}
			c.relay(name, receipt)
			return nil
		}
		if c.lost = err; stopsAll(err) {
			c.server = nil
		}
		c.say("cannot upload, so using the spool %s: %v", c.folder, err)
	}
	err := spool.Prepare(c.folder)
	if err == nil {
		_, err = spool.Write(c.folder, raw, stated)
	}
	if err == nil {
		c.spooled++
	}
	return err
}

// Finish says where the records are. It fails if any is not where it was meant to be, or of no use there.
func (c *Courier) Finish() error {
	if c.uploaded > 0 {
		c.say("runs uploaded: %d", c.uploaded)
	}
	if c.spooled > 0 {
		c.say("runs spooled: %d; send them with `benchline upload --remove %s`", c.spooled, c.folder)
	}
	switch {
	case c.lost != nil:
		return fmt.Errorf("not every run was uploaded: %w", c.lost)
	case c.unparsed > 0:
		return errors.New("the server stored the output, but no parser knows it; check the command, or install a plugin for it")
	}
	return nil
}
