# create_before_destroy also puts a delete after the update of what used the object.

locals {
  groups = var.step == 0 ? { g1 = "10.0.1.7", g2 = "10.0.1.8", g3 = "10.0.1.9" } : { g1 = "10.0.1.7" }
}

locals {
  serving = aws_lb.web
}

resource "aws_lb" "web" {
  name     = "web"
  internal = true
  subnets  = local.subnets
}

resource "aws_lb_target_group" "app" {
  for_each             = local.groups
  name                 = each.key
  vpc_id               = var.SIM_VPC
  port                 = 8080
  protocol             = "HTTP"
  target_type          = "ip"
  deregistration_delay = 5
  lifecycle { create_before_destroy = true }
}

resource "aws_lb_target_group_attachment" "app" {
  for_each         = local.groups
  target_group_arn = aws_lb_target_group.app[each.key].arn
  target_id        = each.value
  lifecycle { create_before_destroy = true }
}

resource "aws_lb_listener" "http" {
  load_balancer_arn = aws_lb.web.arn
  port              = 80
  default_action {
    type = "forward"
    forward {
      dynamic "target_group" {
        for_each = aws_lb_target_group.app
        content { arn = target_group.value.arn }
      }
      # Without this the plan never goes quiet, since AWS can report a duration although it is off.
      stickiness {
        enabled  = false
        duration = 3600
      }
    }
  }
}
