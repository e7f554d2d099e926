#include "output.h"

#include "define.h"
#include "wide_text.h"

namespace mantlet::node {
namespace {

using Form = output::Content::Form;

std::string text_if_given(const Napi::Value& value) {
  return value.IsUndefined() ? "" : to_text(value);
}

Napi::Value create_filter(Arguments arguments) {
  const auto options = document::Node::of(to_data(arguments[0]), "outputGuard.policy");
  return hold(arguments.Env(), output::Filter(options));
}

Napi::Value apply_filter(Arguments arguments) {
  const OwnedContent content = to_content(arguments[1]);
  const auto [summary, replacement] =
      held_by<output::Filter>(arguments[0]).apply(content.view(), output::Recipient::Outside);
  auto result = Napi::Object::New(arguments.Env());
  result.Set("summary", summary.to_json().dump());
  if (replacement)
    result.Set("replacement", to_replacement(arguments.Env(), content.form, *replacement));
  return result;
}

}  // namespace

OwnedContent to_content(const Napi::Value& content) {
  const auto members = content.As<Napi::Object>();
  const std::string form = to_text(members.Get("form"));
  const Napi::Value data = members.Get("data");
  OwnedContent owned{.content_type = text_if_given(members.Get("contentType")),
                     .media_type = text_if_given(members.Get("mediaType"))};
  if (form == "bytes") {
    const auto bytes = data.As<Napi::Uint8Array>();
    owned.form = Form::Bytes;
    owned.data.assign(bytes.Data(), bytes.Data() + bytes.ByteLength());
  } else if (form == "encoded") {
    owned.form = Form::Encoded;
    owned.data = to_encoded(data);
  } else {
    owned.form = form == "json" ? Form::Json : Form::Text;
    const bool is_latin1 = members.Get("isLatin1").ToBoolean();
    owned.data = to_exact_text(data, is_latin1 ? Range::Latin1 : Range::Any);
  }
  return owned;
}

Napi::Value to_replacement(Napi::Env env, Form form, std::string_view replacement) {
  if (form != Form::Bytes) return to_exact_string(env, replacement);
  auto bytes = Napi::Uint8Array::New(env, replacement.size());
  replacement.copy(reinterpret_cast<char*>(bytes.Data()), replacement.size());
  return bytes;
}

void define_output(Napi::Object& exports) {
  define<create_filter>(exports, "createFilter");
  define<apply_filter>(exports, "applyFilter");
}

}  // namespace mantlet::node
