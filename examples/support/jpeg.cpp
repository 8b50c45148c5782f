#include "jpeg.hpp"

#include <csetjmp>
#include <cstdio>

// These need <cstdio> first, and the second needs the first.
#include <jpeglib.h>

#include <jerror.h>

namespace examples {
namespace {

using namespace sinter;

class Decoder : public jpeg_decompress_struct {
 public:
  explicit Decoder(const std::string& path) : jpeg_decompress_struct{}, path_(path) {
    err = jpeg_std_error(&errors_);
    errors_.error_exit = give_up;
    errors_.emit_message = [](j_common_ptr decoder, int level) {
      // libjpeg only warns where it makes up pixels for data that is missing or damaged. These warnings lose none.
      const int code = decoder->err->msg_code;
      const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
                            code == JWRN_NOT_SEQUENTIAL;
      if (level < 0 && !harmless) give_up(decoder);
    };
    client_data = &failure_;
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { jpeg_destroy_decompress(this); }

  /// An exception cannot pass through libjpeg, so a failure jumps back here. `calls` must own nothing.
  template <class Calls>
  void checked(const Calls& calls) {
    if (setjmp(failure_) == 0) return calls();
    std::array<char, JMSG_LENGTH_MAX> reason{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(static_cast<j_decompress_ptr>(this)), reason.data());
    throw IoError("'" + path_ + "' is damaged, cut short or of a kind that libjpeg cannot decode (" + reason.data() +
                  ")");
  }

 private:
  [[noreturn]] static void give_up(j_common_ptr decoder) {
    std::longjmp(*static_cast<std::jmp_buf*>(decoder->client_data), 1);
  }

  const std::string& path_;
  jpeg_error_mgr errors_{};
  std::jmp_buf failure_{};
};

}  // namespace

Photo decode_jpeg(const std::string& path, std::span<const unsigned char> bytes) {
  Decoder decoder(path);
  decoder.checked([&] {
    jpeg_create_decompress(&decoder);
    jpeg_mem_src(&decoder, bytes.data(), bytes.size());
    jpeg_read_header(&decoder, TRUE);
  });
  const Index height = decoder.image_height;
  const Index width = decoder.image_width;
  if (height * width > Index{1} << 29) throw IoError("'" + path + "' is past the limit of 2^29 pixels");
  const bool is_ink = decoder.out_color_space == JCS_CMYK;
  if (!is_ink) decoder.out_color_space = JCS_RGB;

  Photo pixels = uninitialized<std::uint8_t>({height, width, is_ink ? 4 : 3}, Device::cpu());
  decoder.checked([&decoder, first = pixels.map().data(), pitch = pixels.strides()[0]] {
    jpeg_start_decompress(&decoder);
    while (decoder.output_scanline < decoder.output_height) {
      JSAMPROW row = first + decoder.output_scanline * pitch;
      jpeg_read_scanlines(&decoder, &row, 1);
    }
  });
  if (!is_ink) return pixels;
  // As Adobe's programs write it, a sample is the light that its ink lets through.
  return saturate_cast<std::uint8_t>(cast<float>(slice(pixels, -1, 0, 3)) * cast<float>(slice(pixels, -1, 3, 4)) / 255);
}

}  // namespace examples
