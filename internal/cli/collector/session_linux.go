package collector

import "syscall"

// ownSession also has the kernel stop the launcher if the collector is killed outright.
func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}
