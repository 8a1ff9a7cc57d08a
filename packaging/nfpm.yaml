# dist.sh runs nfpm in the unpacked archive of one platform.
name: benchline
arch: ${ARCH}
version: ${VERSION}
section: science
maintainer: The Benchline authors
description: |
  Find performance regressions in MPI and fabric benchmarks
  Benchline reads the raw output of OSU, IMB, perftest and others, and says at
  which message sizes a new version of UCX or Open MPI is slower.
license: MIT
contents:
  - {src: benchline, dst: /usr/bin/benchline}
  - {src: systemd/benchline.service, dst: /usr/lib/systemd/system/benchline.service}
  - {src: systemd/benchline.env, dst: /etc/benchline/benchline.env, type: config|noreplace, file_info: {mode: 0600}}
  - {src: completions/benchline.bash, dst: /usr/share/bash-completion/completions/benchline}
  - {src: completions/benchline.fish, dst: /usr/share/fish/vendor_completions.d/benchline.fish}
  - {src: completions/benchline.zsh, dst: /usr/share/zsh/vendor-completions/_benchline, packager: deb}
  - {src: completions/benchline.zsh, dst: /usr/share/zsh/site-functions/_benchline, packager: rpm}
  - {src: README.md, dst: /usr/share/doc/benchline/README.md}
  - {src: LICENSE, dst: /usr/share/doc/benchline/copyright}
  - {src: THIRD-PARTY-LICENSES, dst: /usr/share/doc/benchline/THIRD-PARTY-LICENSES}
  - {src: docs, dst: /usr/share/doc/benchline/docs, type: tree}
scripts:
  postinstall: ../postinstall.sh
  preremove: ../preremove.sh
overrides:
  deb: {depends: [passwd]}
  rpm: {depends: [/usr/sbin/useradd]}
