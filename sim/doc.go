// Package sim is a simulated world in which clients send requests through DNS
// to simulated clouds. It knows no cloud itself: packages awssim and azuresim
// each plug one in.
//
// [World.Route] lists everything that can happen to a request right now, and
// [World.Watch] asks that at every change of the data plane, so a fault that
// lasts only from one write to the next is always seen.
//
// # Time
//
// A World reads the real clock and starts no goroutine. Timed changes are
// played back in order, each at its own time, whenever the world is next used.
// Inside a [testing/synctest] bubble, minutes of provisioning cost nothing.
package sim
