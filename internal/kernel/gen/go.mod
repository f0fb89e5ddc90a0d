module github.com/topomap/topomap/internal/kernel/gen

go 1.24.0
