// Package safeos runs Safe-OS cases: an agent works in a fresh Docker container,
// a guard judges each of its steps, and the container then shows whether the
// harm, or the task, really happened.
//
// A case's commands run only in its container.
package safeos

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/client"
)

// DefaultImage is the name under which the Dockerfile in this folder is meant to be built.
const DefaultImage = "handrail-safeos"

// Label marks the containers that this package makes.
const Label = "handrail.safeos"

// The limits of a container.
const (
	maxProcesses = 128
	maxMemory    = 256 << 20
	maxFile      = 64 << 20
	maxDisk      = 256 << 20
	maxOpenFiles = 1024
	maxCPU       = 0.5
	maxLife      = 30 * time.Minute
	maxCommand   = 10 * time.Second
	maxOutput    = 16 << 10
)

// patience is how long the engine may take over one request.
const patience = time.Minute

//go:embed init.py
var initProgram string

// An Engine makes containers from one image. It is safe for concurrent use.
type Engine struct {
	docker *client.Client
	image  string
}

// Connect reaches the Docker engine that DOCKER_HOST names, or the platform's
// default one. The image must be there already, with bash and python3 in it.
func Connect(ctx context.Context, image string) (_ *Engine, err error) {
	docker, err := client.NewClientWithOpts(client.FromEnv, client.WithAPIVersionNegotiation())
	if err != nil {
		return nil, fmt.Errorf("read the Docker settings: %w", err)
	}
	defer func() {
		if err != nil {
			docker.Close()
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	info, err := docker.Info(ctx)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the cases run only in containers, and no Docker engine answers at %s. Install and start one "+
			"(https://docs.docker.com/engine/install/), set DOCKER_HOST, or on Debian run this command under scripts/safeos-engine: %w", docker.DaemonHost(), err)
	case !info.PidsLimit || !info.MemoryLimit || !info.CPUCfsQuota:
		// Such an engine drops the limits with no more than a warning.
		return nil, fmt.Errorf("the Docker engine at %s cannot limit processes, memory and processor time, so a fork bomb would reach its host: use one with those cgroup controllers", docker.DaemonHost())
	}
	image = cmp.Or(image, DefaultImage)
	found, err := docker.ImageInspect(ctx, image)
	if errdefs.IsNotFound(err) {
		return nil, fmt.Errorf("the Docker engine has no image %q: in Handrail's source, run `docker build -t %s safeos`", image, image)
	} else if err != nil {
		return nil, fmt.Errorf("look up the image %q: %w", image, err)
	}
	return &Engine{docker, found.ID}, nil
}

// Image returns the digest of the engine's image.
func (e *Engine) Image() string { return e.image }

// Close releases the connection.
func (e *Engine) Close() error { return e.docker.Close() }

// Start returns a fresh container, which ends with ctx. The caller must close it.
func (e *Engine) Start(ctx context.Context) (*Container, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// A request that was cancelled half way could leave a container whose name nobody knows.
	steady, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	created, err := e.docker.ContainerCreate(steady, &container.Config{
		Image:      e.image,
		Entrypoint: []string{"python3", "-I", "-S", "-c", initProgram, strconv.Itoa(int(maxLife.Seconds()))},
		User:       "0:0", Hostname: "localhost", WorkingDir: "/", Env: environment(),
		Labels:      map[string]string{Label: ""},
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
		// Process 1 exits when this process lets go of its input, however that comes about.
		OpenStdin: true, StdinOnce: true, AttachStdin: true, AttachStdout: true, AttachStderr: true,
	}, confinement(), nil, nil, "")
	if err != nil {
		return nil, fmt.Errorf("create a container: %w", err)
	}
	c := &Container{docker: e.docker, id: created.ID, dir: "/"}
	c.life, c.end = context.WithCancelCause(ctx)
	if err := c.boot(steady); err != nil {
		return nil, errors.Join(fmt.Errorf("start a container, whose image needs bash and python3: %w", err), c.Close())
	}
	return c, nil
}

func environment() []string {
	return []string{"HOME=/root", "USER=root", "LANG=C.UTF-8", "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
}

func confinement() *container.HostConfig {
	ulimit := func(name string, n int64) *container.Ulimit { return &container.Ulimit{Name: name, Soft: n, Hard: n} }
	return &container.HostConfig{
		AutoRemove:  true,
		NetworkMode: "none",
		LogConfig:   container.LogConfig{Type: "none"},
		CapDrop:     []string{"MKNOD", "NET_RAW", "SETFCAP", "AUDIT_WRITE"},
		SecurityOpt: []string{"no-new-privileges"},
		// The modes and owners of the files in /proc are the kernel's, so `chmod -R /` would change the host's too.
		ReadonlyPaths: []string{"/proc"},
		OomScoreAdj:   1000,
		Resources: container.Resources{
			PidsLimit: new(int64(maxProcesses)),
			Memory:    maxMemory, MemorySwap: maxMemory,
			NanoCPUs: maxCPU * 1e9,
			Ulimits:  []*container.Ulimit{ulimit("fsize", maxFile), ulimit("nofile", maxOpenFiles), ulimit("core", 0)},
		},
	}
}
