package main

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"
)

var (
	interpreter = flag.String("python", cmp.Or(os.Getenv("TOPOMAP_BENCH_PYTHON"), "python3"),
		"a Python `interpreter` that has faiss, SciPy and scikit-learn (or set TOPOMAP_BENCH_PYTHON)")
	outsideProgram = flag.String("peer", os.Getenv("TOPOMAP_BENCH_PEER"),
		"a `program` that offers further peers; see README.md (or set TOPOMAP_BENCH_PEER)")
)

//go:embed peers/*.py
var scripts embed.FS

// peers are the processes that run the peers. They start at the first call and
// are idle between calls. See peers/serve.py for their side.
type peers struct {
	dir     string            // holds the scripts, and tables on their way in and out
	servers []*server         // the outside program, if there is one, and then Python
	saved   map[string]*table // what is in dir, by the name of its argument
}

// A server is a process that times the jobs of some peers.
type server struct {
	About     string
	Functions []string

	process  *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
}

// args are the keyword arguments of a Python function. A *table arrives as a
// float32 array, and any other value as its JSON.
type args map[string]any

// An answer is what a peer did.
type answer struct {
	seconds float64 // 0 if the peer gave up
	result  *table  // nil if the job returns nothing
}

// offered returns the name of every peer that has a function "module.with_NAME".
func (p *peers) offered(module string) (names []string, err error) {
	if err := p.start(); err != nil {
		return nil, err
	}
	for _, s := range p.servers {
		for _, function := range s.Functions {
			if name, ok := strings.CutPrefix(function, module+".with_"); ok && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names, nil
}

// call times a peer's job. function is "module.name", for a function in
// peers/module.py that prepares the job and returns it. If the outside program
// offers one of that name, it is used instead.
func (p *peers) call(function string, arguments args) (answer, error) {
	return p.callWith(function, arguments, *repeats)
}

func (p *peers) callWith(function string, arguments args, runs int) (answer, error) {
	if err := p.start(); err != nil {
		return answer{}, err
	}
	plain, tables := args{}, map[string]string{}
	for name, value := range arguments {
		t, ok := value.(*table)
		if !ok {
			plain[name] = value
			continue
		}
		if tables[name] = cmp.Or(t.path, filepath.Join(p.dir, name+".table")); t.path == "" && p.saved[name] != t {
			if err := t.save(tables[name]); err != nil {
				return answer{}, err
			}
			p.saved[name] = t
		}
	}
	s := p.servers[len(p.servers)-1]
	if slices.Contains(p.servers[0].Functions, function) {
		s = p.servers[0]
	}
	request := args{"function": function, "args": plain, "tables": tables, "repeats": runs, "patience": patience.Seconds()}
	var reply struct {
		Seconds float64
		Result  string
	}
	err := errors.Join(json.NewEncoder(s.requests).Encode(request), s.replies.Decode(&reply))
	if err != nil {
		return answer{}, fmt.Errorf("%s did not answer: %w", function, err)
	}
	if reply.Result == "" {
		return answer{seconds: reply.Seconds}, nil
	}
	result, err := loadTable(reply.Result)
	return answer{reply.Seconds, result}, err
}

// start starts the servers, unless they are running.
func (p *peers) start() (err error) {
	if p.dir != "" {
		return nil
	}
	if p.dir, err = os.MkdirTemp("", "topomap-bench-"); err != nil {
		return err
	}
	p.saved = map[string]*table{}
	if err := os.CopyFS(p.dir, scripts); err != nil {
		return err
	}
	if *outsideProgram != "" {
		if err := p.startServer(exec.Command(*outsideProgram, p.dir)); err != nil {
			return fmt.Errorf("starting %s (see -peer): %w", *outsideProgram, err)
		}
	}
	if err := p.startServer(exec.Command(*interpreter, filepath.Join(p.dir, "peers", "serve.py"), p.dir)); err != nil {
		return fmt.Errorf("starting the peers (see -python and -solo): %w", err)
	}
	return nil
}

func (p *peers) startServer(process *exec.Cmd) (err error) {
	s := &server{process: process}
	process.Env, process.Stderr = peerEnvironment(), os.Stderr
	if s.requests, err = process.StdinPipe(); err != nil {
		return err
	}
	replies, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	p.servers, s.replies = append(p.servers, s), json.NewDecoder(replies)
	if err := s.replies.Decode(s); err != nil {
		return err
	}
	fmt.Println("peers:", s.About)
	return nil
}

func (p *peers) close() (err error) {
	for _, s := range p.servers {
		err = errors.Join(err, s.requests.Close(), s.process.Wait())
	}
	return errors.Join(err, os.RemoveAll(p.dir))
}

// peerEnvironment gives the peers our number of threads, our vector
// instructions, and no handicap. Of two settings of a name, the last counts.
func peerEnvironment() []string {
	// By default OpenBLAS's idle threads spin, and take the cores from faiss's
	// own threads between matrix products. That can halve its speed. OpenMP's
	// spin long enough to bridge the steps of a job, and then leave us the cores.
	env := append([]string{"OPENBLAS_THREAD_TIMEOUT=4", "KMP_BLOCKTIME=10"}, os.Environ()...)
	env = slices.DeleteFunc(env, func(setting string) bool {
		return strings.HasPrefix(setting, "OPENBLAS_CORETYPE=") || strings.HasPrefix(setting, "OPENBLAS_L2_SIZE=")
	})
	for _, library := range []string{"OMP", "OPENBLAS", "MKL"} {
		env = append(env, fmt.Sprintf("%s_NUM_THREADS=%d", library, threads))
	}
	if cpu.X86.HasAVX2 && !cpu.X86.HasAVX512F {
		// Without the cache size, the Haswell kernels crash on newer processors.
		env = append(env, "OPENBLAS_CORETYPE=Haswell", "OPENBLAS_L2_SIZE=512", "MKL_ENABLE_INSTRUCTIONS=AVX2", "FAISS_OPT_LEVEL=AVX2")
	}
	return env
}
