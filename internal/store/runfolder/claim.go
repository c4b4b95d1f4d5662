package runfolder

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/gradbeam/gradbeam/internal/base/scratch"
	"github.com/gradbeam/gradbeam/internal/store/jsonfile"
	"github.com/gradbeam/gradbeam/io/storage"
)

// A driver renews its claim every renewEvery. One that has not for claimLife is taken for dead.
const (
	renewEvery = 15 * time.Second
	claimLife  = 2 * time.Minute
)

// claim says which attempt may write. Claims are numbered and the highest
// counts, so that creating the next one exclusively settles a race to take over.
type claim struct {
	Attempt string `json:"attempt"`
	// A claim with no process is a pipeline's that has no driver; anyone may take over from it.
	Process process `json:"process,omitzero"`
	// Renewed is by the driver's clock, and so only for people. The file's time is what counts.
	Renewed time.Time `json:"renewed"`

	number int
}

// NewID returns a random id for an attempt or a file.
func NewID() string {
	var id [8]byte
	_, _ = rand.Read(id[:]) // documented never to fail
	return hex.EncodeToString(id[:])
}

func (f Folder) claimPath(number int) string {
	return f.path("live", fmt.Sprintf("claim-%06d.json", number))
}

// currentClaim gives the zero claim when there is none.
func (f Folder) currentClaim(ctx context.Context) (claim, error) {
	names, err := f.Names(ctx, "live")
	number := 0
	for _, name := range names {
		var n int
		if _, err := fmt.Sscanf(name, "live/claim-%d.json", &n); err == nil {
			number = max(number, n)
		}
	}
	if number == 0 {
		return claim{}, err
	}
	c, err := jsonfile.Read[claim](ctx, f.claimPath(number))
	c.number = number
	if missing(err) || errors.Is(err, jsonfile.ErrDamaged) {
		return c, nil
	}
	return c, err
}

// Claim makes f's attempt the one that may write, on behalf of this process.
// It fails while another driver is alive.
func (f Folder) Claim(ctx context.Context) error { return f.claim(ctx, "", thisProcess()) }

// ClaimUnattended is Claim for a pipeline that no driver watches.
func (f Folder) ClaimUnattended(ctx context.Context) error { return f.claim(ctx, "", process{}) }

// NextAttempt passes the claim to a new attempt, which shuts out whatever still runs of f's.
func (f Folder) NextAttempt(ctx context.Context) (Folder, error) {
	next := f
	next.Attempt = NewID()
	return next, next.claim(ctx, f.Attempt, thisProcess())
}

func (f Folder) claim(ctx context.Context, predecessor string, owner process) error {
	current, err := f.currentClaim(ctx)
	if err != nil || current.Attempt == f.Attempt {
		return err
	}
	if current.Attempt != predecessor {
		if err := f.checkFree(ctx, current); err != nil {
			return err
		}
	}
	text, err := json.Marshal(claim{Attempt: f.Attempt, Process: owner, Renewed: time.Now()})
	if err != nil {
		return err
	}
	err = storage.WriteNew(ctx, f.claimPath(current.number+1), text)
	if errors.Is(err, errors.ErrUnsupported) && f.AnyStore {
		err = storage.WriteFile(ctx, f.claimPath(current.number+1), text)
	}
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s has just been taken by another run: wait for it to end, or choose another folder", f.Dir)
	}
	return err
}

// checkFree fails while the driver that made c is alive.
func (f Folder) checkFree(ctx context.Context, c claim) error {
	if c.Process == (process{}) {
		return nil
	}
	alive, known := c.Process.alive()
	if !known {
		age, err := ageInStore(ctx, f.claimPath(c.number))
		if err != nil && !missing(err) {
			return err
		}
		alive = err == nil && age < claimLife
	}
	if alive {
		return fmt.Errorf("%s is in use by process %d on %s: wait for that run to end, or choose another folder",
			f.Dir, c.Process.PID, c.Process.Host)
	}
	return nil
}

// ageInStore compares a file's time with that of a new one, so that both come from the store's clock.
func ageInStore(ctx context.Context, path string) (time.Duration, error) {
	probe := storage.Join(storage.Dir(path), scratch.TemporaryPrefix+NewID())
	if err := storage.WriteFile(scratch.Context(ctx), probe, nil); err != nil {
		return 0, err
	}
	now, err1 := storage.Stat(ctx, probe)
	then, err2 := storage.Stat(ctx, path)
	return now.ModTime.Sub(then.ModTime), errors.Join(err1, err2, storage.Remove(ctx, probe))
}

func (f Folder) ownClaim(ctx context.Context) (claim, error) {
	c, err := f.currentClaim(ctx)
	if err == nil && c.Attempt != f.Attempt {
		err = fmt.Errorf("%s %w", f.Dir, ErrClaimLost)
	}
	return c, err
}

// ErrClaimLost is what an attempt gets once it may no longer write.
var ErrClaimLost = errors.New("was taken over by another run, or removed")

// CheckClaim fails unless f's attempt is the one that may write.
func (f Folder) CheckClaim(ctx context.Context) error {
	_, err := f.ownClaim(ctx)
	return err
}

// Renew tells drivers on other hosts that this one lives.
func (f Folder) Renew(ctx context.Context) error {
	c, err := f.ownClaim(ctx)
	if err != nil {
		return err
	}
	c.Renewed = time.Now()
	return jsonfile.Write(scratch.Context(ctx), f.claimPath(c.number), c)
}

// Release ends the claim, if f's attempt still has it.
func (f Folder) Release(ctx context.Context) error {
	if err := f.CheckClaim(ctx); err != nil {
		return err
	}
	return errors.Join(f.clearPeers(ctx, ""), f.removeIf(ctx, liveFiles.MatchString, "live"))
}
