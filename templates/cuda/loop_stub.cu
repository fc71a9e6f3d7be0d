{%- import "cuda/stub_parts.cu" as parts -%}
extern "C" void {{ stub.name }}({{ launcher.parameters }}) {
  cuf::Loop<{{ depth }}> loop(*launch, bounds{% if let Some(level) = first_guarded_level %}, {{ level }}{% endif %});
  {{ final_indices }}
  {%- if needs_arrays_apart %}
  loop.keep_order_unless_apart();
  {%- endif %}
  {%- if only_launches %}
  if (!loop.empty()) loop.run({{ launcher.arguments }});
  {%- else %}
  if (loop.empty()) return;
  {{ launcher.declarations }}
  {{- parts::prepare(stub, replicas) }}
  {%- if let Some(advice) = advice %}
  {{ advice }};
  {%- endif %}
  {{- parts::stack(launcher) }}
  loop.run({{ launcher.arguments }});
  {{- parts::replay(launcher) }}
  {%- endif %}
}
