name: Build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends git ca-certificates bzip2
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: bash .ci/run
      - run: cpack --config build/release/CPackConfig.cmake
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: build/release/packages/tactus*

  macos:
    runs-on: macos-14
    steps:
      - uses: actions/checkout@v4
      - run: brew install ninja sox
      - run: cmake --preset release '-DCMAKE_OSX_ARCHITECTURES=arm64;x86_64' -DCMAKE_OSX_DEPLOYMENT_TARGET=13.3
      - run: cmake --build --preset release
      - run: ctest --preset release
      - name: Validate the Audio Unit
        run: |
          cmake --install build/release --prefix build/installed
          component=build/installed/lib/Components/Tactus.component
          lipo "$component/Contents/MacOS/Tactus" -verify_arch arm64 x86_64
          codesign --force --sign - "$component"
          mkdir -p ~/Library/Audio/Plug-Ins/Components
          cp -R "$component" ~/Library/Audio/Plug-Ins/Components
          code() { plutil -extract "AudioComponents.0.$1" raw "$component/Contents/Info.plist"; }
          auval -strict -v "$(code type)" "$(code subtype)" "$(code manufacturer)"
      - run: cpack --config build/release/CPackConfig.cmake
      - uses: actions/upload-artifact@v4
        with:
          name: macos
          path: build/release/packages/tactus*

  windows:
    runs-on: windows-2022
    defaults:
      run:
        shell: cmd
    steps:
      - uses: actions/checkout@v4
      - uses: ilammy/msvc-dev-cmd@v1
      - run: cmake --preset release -DCMAKE_C_COMPILER=clang-cl -DCMAKE_CXX_COMPILER=clang-cl
      - run: cmake --build --preset release
      - run: ctest --preset release
      - run: cpack --config build/release/CPackConfig.cmake
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: build/release/packages/tactus*
