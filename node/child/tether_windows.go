package child

import (
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// tether is a job object, whose processes are killed when its handle closes, as it does however this process dies.
type tether struct{ job windows.Handle }

func startTethered(cmd *exec.Cmd) (*tether, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	t := &tether{job}
	// A group of its own keeps Ctrl-C from it, so that it is stopped in its turn.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.BELOW_NORMAL_PRIORITY_CLASS}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		// The process is not waited for yet, so its handle is there.
		_ = cmd.Process.WithHandle(func(process uintptr) { err = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
		if err != nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
	}
	if err != nil {
		t.cut()
		return nil, err
	}
	return t, nil
}

func (t *tether) cut() {
	_ = windows.TerminateJobObject(t.job, 1) // closing alone would give status 0
	_ = windows.CloseHandle(t.job)
}
