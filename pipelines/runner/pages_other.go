//go:build !linux

package runner

func refuseHugePages() {}
