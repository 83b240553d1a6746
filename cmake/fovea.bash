source <("${1:-fovea}" completion bash)
