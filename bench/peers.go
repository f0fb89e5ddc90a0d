package main

import (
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

var interpreter = flag.String("python", "python3", "a Python `interpreter` that has faiss, SciPy and scikit-learn")

//go:embed peers/*.py
var scripts embed.FS

// peers is one Python process, which starts at the first call and is idle
// between calls. See peers/serve.py for its side.
type peers struct {
	dir      string // holds the scripts, and tables on their way in and out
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

// call times a job in Python. function is "module.name", for a function in
// peers/module.py that prepares the job and returns it.
func (p *peers) call(function string, arguments args) (answer, error) {
	if p.process == nil {
		if err := p.start(); err != nil {
			return answer{}, fmt.Errorf("starting the peers (see -python and -solo): %w", err)
		}
	}
	plain, tables := args{}, map[string]string{}
	for name, value := range arguments {
		t, ok := value.(*table)
		if !ok {
			plain[name] = value
			continue
		}
		if tables[name] = t.path; t.path == "" {
			tables[name] = filepath.Join(p.dir, name+".table")
			if err := t.save(tables[name]); err != nil {
				return answer{}, err
			}
		}
	}
	request := args{"function": function, "args": plain, "tables": tables, "repeats": *repeats, "patience": patience.Seconds()}
	var reply struct {
		Seconds float64
		Result  string
	}
	err := errors.Join(json.NewEncoder(p.requests).Encode(request), p.replies.Decode(&reply))
	if err != nil {
		return answer{}, fmt.Errorf("%s did not answer: %w", function, err)
	}
	if reply.Result == "" {
		return answer{seconds: reply.Seconds}, nil
	}
	result, err := loadTable(reply.Result)
	return answer{reply.Seconds, result}, err
}

func (p *peers) start() (err error) {
	if p.dir, err = os.MkdirTemp("", "topomap-bench-"); err != nil {
		return err
	}
	if err := os.CopyFS(p.dir, scripts); err != nil {
		return err
	}
	process := exec.Command(*interpreter, filepath.Join(p.dir, "peers", "serve.py"), p.dir)
	process.Env, process.Stderr = peerEnvironment(), os.Stderr
	if p.requests, err = process.StdinPipe(); err != nil {
		return err
	}
	replies, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	p.process, p.replies = process, json.NewDecoder(replies)
	var versions string
	if err := p.replies.Decode(&versions); err != nil {
		return err
	}
	fmt.Println("peers:", versions)
	return nil
}

func (p *peers) close() error {
	var err error
	if p.process != nil {
		err = errors.Join(p.requests.Close(), p.process.Wait())
	}
	return errors.Join(err, os.RemoveAll(p.dir))
}

// peerEnvironment gives the peers our number of threads, our vector
// instructions, and no handicap. Of two settings of a name, the last counts.
func peerEnvironment() []string {
	// By default OpenBLAS's idle threads spin, and take the cores from faiss's
	// own threads between matrix products. That can halve its speed.
	env := append([]string{"OPENBLAS_THREAD_TIMEOUT=4"}, os.Environ()...)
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
