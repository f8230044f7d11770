variable "step" { type = number }

resource "terraform_data" "item" {
  count = {{.Size}}
  input = "item ${count.index}"
}
