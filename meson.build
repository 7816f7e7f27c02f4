project('gst-securevoice', 'c',
  version: '0.1.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments(cc.get_supported_arguments(
  '-Wshadow', '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wformat=2', '-Wvla',
  '-Wno-format-nonliteral', '-fno-plt'), '-D_GNU_SOURCE', language: 'c')

gst_version = '>= 1.22'
gst_dep = dependency('gstreamer-1.0', version: gst_version)
gst_deps = [
  gst_dep,
  dependency('gstreamer-base-1.0', version: gst_version),
  dependency('gstreamer-audio-1.0', version: gst_version),
  dependency('gstreamer-rtp-1.0', version: gst_version),
  dependency('gstreamer-net-1.0', version: gst_version),
  dependency('gio-2.0'),
]
fft_dep = dependency('gstreamer-fft-1.0', version: gst_version)
spandsp_dep = dependency('spandsp', required: get_option('spandsp'))
gnutls_dep = dependency('gnutls', required: get_option('gnutls'))
srtp_dep = dependency('libsrtp2', required: get_option('srtp'))
pcap_dep = dependency('libpcap', required: get_option('pcap'))
json_dep = dependency('json-glib-1.0', required: get_option('json'))
pulse_dep = dependency('libpulse', required: get_option('pulse'))
sodium_dep = dependency('libsodium', version: '>= 1.0.18')
ml_kem = get_option('post-quantum').require(sodium_dep.version().version_compare('>= 1.0.22'),
  error_message: 'ML-KEM needs libsodium 1.0.22 or later')
logic_deps = [
  dependency('glib-2.0', version: '>= 2.72'),
  dependency('nettle', version: '>= 3.8'),
  sodium_dep,
  dependency('opus'),
  cc.find_library('m', required: false),
  spandsp_dep,
  srtp_dep,
  gnutls_dep,
  dependency('hogweed'),
  dependency('gmp'),
]

config = configuration_data()
config.set_quoted('PACKAGE', meson.project_name())
config.set_quoted('VERSION', meson.project_version())
config.set10('HAVE_SPANDSP', spandsp_dep.found())
config.set10('HAVE_GNUTLS', gnutls_dep.found())
config.set10('HAVE_SRTP', srtp_dep.found())
config.set10('HAVE_PCAP', pcap_dep.found())
config.set10('HAVE_JSON', json_dep.found())
config.set10('HAVE_PULSE', pulse_dep.found())
config.set10('HAVE_ML_KEM', ml_kem.allowed())

subdir('gst')

check_dep = dependency('gstreamer-check-1.0',
  required: get_option('tests').disable_auto_if(meson.is_subproject()))
if check_dep.found()
  subdir('tests')
endif
