package server

import (
	"crypto/tls"
	"fmt"
	"sync/atomic"
)

// A Certificate is a TLS certificate that can be renewed while the server runs.
type Certificate struct {
	certFile, keyFile string
	current           atomic.Pointer[tls.Certificate]
}

// LoadCertificate reads a certificate chain and its key from PEM files.
func LoadCertificate(certFile, keyFile string) (*Certificate, error) {
	c := &Certificate{certFile: certFile, keyFile: keyFile}
	return c, c.reload()
}

func (c *Certificate) reload() error {
	cert, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return fmt.Errorf("the TLS certificate: %w", err)
	}
	c.current.Store(&cert)
	return nil
}

func (c *Certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	return c.current.Load(), nil
}

func (c *Certificate) covers(name string) bool {
	return c != nil && c.current.Load().Leaf.VerifyHostname(name) == nil
}
