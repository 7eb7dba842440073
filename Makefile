.PHONY: all
all:
	@test -f build/build.ninja || cmake -S . -B build -G Ninja
	@cmake --build build
