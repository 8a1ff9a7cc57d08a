package server

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"
)

// LoadTLS serves with a certificate that is read again when its file changes,
// so a renewal needs no restart.
func LoadTLS(certificateFile, keyFile string, logger *slog.Logger) (*tls.Config, error) {
	var (
		mutex   sync.Mutex
		current *tls.Certificate
		loaded  time.Time
	)
	refresh := func() error {
		info, err := os.Stat(certificateFile)
		if err != nil || info.ModTime().Equal(loaded) {
			return err
		}
		certificate, err := tls.LoadX509KeyPair(certificateFile, keyFile)
		if err == nil {
			current, loaded = &certificate, info.ModTime()
		}
		return err
	}
	if err := refresh(); err != nil {
		return nil, fmt.Errorf("%w; --tls-cert and --tls-key take a PEM certificate and its key", err)
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mutex.Lock()
		defer mutex.Unlock()
		if err := refresh(); err != nil {
			logger.Warn("keeping the old certificate", "error", err)
		}
		return current, nil
	}}, nil
}
