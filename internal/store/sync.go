package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/observe/history"
)

// Report is what a node tells the others each second.
type Report struct {
	// Mode is active, monitor or off. Tables of a mode that no node is in are emptied.
	Mode string
	// Revision is that of the node's Record.
	Revision admission.Time
	// Profile is passed on as it is.
	Profile string
	// Alerting restores the backlog alert's state in a store that has lost it.
	Alerting bool
	// Responses are those since the last report.
	Responses history.Responses
}

// Record is the live settings and the gate. Of two, that with the later Revision stands.
type Record struct {
	Revision admission.Time
	JSON     string
}

// News is what a node hears in return.
type News struct {
	Record   Record
	Alerting bool
	// Profiles are the other nodes'.
	Profiles []string
	// Responses are those of all nodes, since the store's data began. Born changes when that was another time.
	Responses history.Responses
	Born      string
	// EvictionPolicy is empty if the server denies INFO.
	EvictionPolicy string
}

// Sync connects if need be, and exchanges reports. A node that is down
// cannot come up without it. Calls must not overlap.
func (n *Node) Sync(at admission.Time, report Report) (News, error) {
	began := time.Now()
	client, err := n.connect()
	if err != nil {
		return News{}, n.fail(at, err, false)
	}
	sent := at.Add(time.Since(began))
	ctx, cancel := context.WithTimeout(context.Background(), 2*Timeout)
	defer cancel()
	keys := slices.Concat(keysOf(n.room, "", "cluster nodes"), keysOf(n.room, "active:", tableKeys), keysOf(n.room, "monitor:", tableKeys))
	seen := report.Responses
	reply, err := syncScript.Exec(ctx, client, keys, []string{
		n.id, revisionText(report.Revision), report.Mode, report.Profile,
		strconv.FormatBool(report.Alerting), fmt.Sprint(seen.Count), fmt.Sprint(seen.Errors), fmt.Sprintf("%f", seen.LogLatency),
	}).AsStrSlice()
	const fields = 10
	if err == nil && len(reply) < fields {
		err = fmt.Errorf("a reply of %d fields", len(reply))
	}
	if err != nil {
		n.disconnect()
		return News{}, n.fail(sent, err, false)
	}
	if !n.CallersClock {
		n.offset.Store(time.Unix(whole(reply[0]), 1000*whole(reply[1])).UnixNano() - int64(sent))
	}
	n.relink(report.Mode != "off")
	logLatency, _ := strconv.ParseFloat(reply[9], 64)
	return News{
		EvictionPolicy: reply[2], Record: recordOf(reply[3:]), Alerting: reply[5] == "true", Born: reply[6],
		Responses: history.Responses{Count: int(whole(reply[7])), Errors: int(whole(reply[8])), LogLatency: logLatency},
		Profiles:  reply[fields:],
	}, nil
}

func whole(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64) // the scripts wrote it
	return n
}

func recordOf(fields []string) Record {
	return Record{admission.Time(whole(fields[0])) * admission.Time(admission.Resolution), fields[1]}
}

func revisionText(revision admission.Time) string {
	return fmt.Sprint(int64(revision.Sub(0) / admission.Resolution))
}

// Publish stores a record, unless the store has one that is later than what it was
// based on. It returns the one that stands.
func (n *Node) Publish(at admission.Time, record Record, basedOn admission.Time) (Record, error) {
	reply, err := n.list(at, publishScript, keysOf(n.room, "", "cluster"), revisionText(basedOn), revisionText(record.Revision), record.JSON)
	if err != nil {
		return Record{}, err
	}
	return recordOf(reply), nil
}

// SetAlerting turns the backlog alert on or off, and reports whether this node was the first to.
func (n *Node) SetAlerting(at admission.Time, on bool) (first bool, err error) {
	reply, err := n.list(at, alertScript, keysOf(n.room, "", "cluster"), strconv.FormatBool(on))
	return len(reply) > 0, err
}
