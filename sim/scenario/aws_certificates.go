package scenario

import "fmt"

// certificatesEver counts those that exist, and those that have been deleted. A repeated
// request that ACM answers with the same certificate adds none.
func (e *Env) certificatesEver() (n int) {
	for _, region := range e.regions {
		n += len(region.Inventory().Certificates)
		for _, call := range region.Calls() {
			if call.Action == "DeleteCertificate" && call.Code == "" {
				n++
			}
		}
	}
	return n
}

func (t *trial) requested() int { return t.env.certificatesEver() - t.certificates }

func (t *trial) checkCertificates() error {
	if n := t.requested(); !t.unmeasured && n > t.unstopped.certificates {
		return fmt.Errorf("%d certificates were requested, and only %d by the run that was not stopped", n, t.unstopped.certificates)
	}
	return nil
}
